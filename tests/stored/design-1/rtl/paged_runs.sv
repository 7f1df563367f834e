// For each row and pass, the runs of the cache that the row sees, or with OWN_SLOT only its own
// slot. The cache is [pass][page][64 slots][BEATS words], and a table gives each layer's pages.
module paged_runs #(
    parameter int BASE = 0,
    parameter int BEATS = 1,
    parameter int PASSES = 2,
    parameter int PASS_STRIDE = 1024,
    parameter int OWN_SLOT = 0,
    parameter logic [255:0] LOCAL = 1,
    parameter int WINDOW = 16,
    parameter int LAYER_BITS = 1,
    parameter int ENTRY_BITS = 1,
    parameter int PAGE_BITS = 4,
    parameter STYLE = "distributed"
) (
    input logic clk,
    input logic rst,
    input logic start,
    input logic [8:0] layers,
    input logic [5:0] rows,
    input logic [15:0] first_row,
    input logic [13:0] allowed,
    input logic table_write,
    // verilator lint_off UNUSEDSIGNAL
    input logic [17:0] table_address,
    input logic [31:0] table_data,
    // verilator lint_on UNUSEDSIGNAL
    output logic run_valid,
    input logic run_ready,
    output logic [31:0] run_address,
    output logic [31:0] run_words,
    output logic run_ends_row
);
  logic [31:0] pass_base;
  logic [15:0] slot, at;
  logic [7:0] layer;
  logic [PAGE_BITS-1:0] page;
  logic is_open, looks_up, gives, ends_pass, last_pass;

  assign gives = run_valid && run_ready;
  assign ends_pass = at[15:6] == slot[15:6];
  assign run_ends_row = ends_pass && last_pass;
  assign run_address = pass_base + 32'({page, at[5:0]}) * BEATS;
  assign run_words = 32'(7'((ends_pass ? 7'(slot[5:0]) : 7'd63) - 7'(at[5:0]) + 7'd1)) * BEATS;

  counter #(.COUNT(PASSES)) passes (.clk, .rst, .next(gives && ends_pass), .value(), .last(last_pass));
  walk position (
      .clk, .rst, .start, .layers, .rows, .first_row, .allowed, .next(gives && run_ends_row),
      .is_open, .layer, .row(slot), .ends_layer()
  );
  ram #(.WIDTH(PAGE_BITS), .DEPTH(1 << (LAYER_BITS + ENTRY_BITS)), .STYLE(STYLE)) pages (
      .clk, .write(table_write), .write_data(table_data[PAGE_BITS-1:0]),
      .write_address({table_address[10+:LAYER_BITS], table_address[ENTRY_BITS-1:0]}),
      .read(looks_up), .read_address({layer[LAYER_BITS-1:0], at[6+:ENTRY_BITS]}), .read_data(page)
  );

  always_ff @(posedge clk) begin
    if (rst) begin
      {looks_up, run_valid} <= '0;
    end else if (looks_up) begin
      {looks_up, run_valid} <= 2'b01;
    end else if (gives) begin
      {looks_up, run_valid} <= {!ends_pass, 1'b0};
      at <= {at[15:6] + 10'd1, 6'd0};
    end else if (!run_valid && is_open) begin
      looks_up <= 1'b1;
      if (OWN_SLOT != 0) at <= slot;
      else at <= LOCAL[layer] && 32'(slot) + 1 > WINDOW ? slot - 16'(WINDOW - 1) : '0;
    end

    if (start || (gives && run_ends_row)) pass_base <= BASE;
    else if (gives && ends_pass) pass_base <= pass_base + PASS_STRIDE;
  end
endmodule
