// Adds up impacts, four postings a lane and cycle, each in a bank of its own with DEPTH rows. A
// posting is a row above a 32-bit impact. A special order sweeps the rows: it clears them, and gives
// their sums as score_entries gives its keys.
module add_postings #(
    parameter int LANES = 1,
    parameter int DEPTH = 512,
    parameter STYLE = "block",
    localparam int INDEX = numbers::INDEX,
    localparam int NOTE = numbers::NOTE,
    localparam int BANKS = 4 * LANES,
    localparam int SUM = 48,
    localparam int CANDIDATE = SUM + INDEX
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    // verilator lint_off UNUSEDSIGNAL
    input logic [NOTE+LANES*256-1:0] in_data,
    // verilator lint_on UNUSEDSIGNAL
    output logic out_valid,
    input logic out_ready,
    output logic [BANKS*CANDIDATE:0] out_data
);
  localparam int ROW = $clog2(DEPTH);

  logic [INDEX-1:0] to, first, late_to, late_index;
  logic [15:0] repeats;
  logic [ROW-1:0] swept, next_swept;
  logic step, ends, sweeps, is_first, late_ends, clears, writes, wrote, marks;

  assign {ends, sweeps, is_first, repeats, to} = in_data[LANES*256+2*INDEX+:NOTE-2*INDEX];
  assign first = in_data[LANES*256+:INDEX];
  assign swept = is_first ? '0 : next_swept;
  assign out_data[BANKS*CANDIDATE] = marks;

  pipeline #(.STAGES(3)) flow (
      .clk, .rst, .in_valid, .in_ready, .emits(ends || sweeps), .out_valid, .out_ready, .step
  );
  delay #(.WIDTH(3 + 2 * INDEX), .STAGES(2)) beside (
      .clk, .step, .in({ends, sweeps, in_valid && !ends, to, first | INDEX'(swept) << $clog2(BANKS)}),
      .out({late_ends, clears, writes, late_to, late_index})
  );

  always_ff @(posedge clk) begin
    if (step && in_valid) next_swept <= swept + 1'b1;
    if (step) {wrote, marks} <= {writes, late_ends};
  end

  for (genvar b = 0; b < BANKS; b++) begin : bank
    logic [SUM-1:0] product, term, stored, written, earlier, sum;
    logic [ROW-1:0] read_row, row;
    logic [INDEX-1:0] own;
    logic [CANDIDATE-1:0] candidate;
    logic is_stale;

    // A row that is read while it is written comes from the adder.
    assign earlier = wrote && is_stale ? written : stored;
    assign sum = clears ? '0 : earlier + term;
    assign own = late_index | INDEX'(b);
    assign out_data[b*CANDIDATE+:CANDIDATE] = candidate;

    ram #(.WIDTH(SUM), .DEPTH(DEPTH), .STYLE(STYLE)) sums (
        .clk, .write(step && writes), .write_address(row), .write_data(sum),
        .read(step), .read_address(read_row), .read_data(stored)
    );

    always_ff @(posedge clk) begin
      if (step) begin
        product <= SUM'(in_data[64*b+:32]) * SUM'(repeats);
        read_row <= sweeps ? swept : in_data[64*b+32+:ROW];
        {term, row, is_stale, written} <= {product, read_row, read_row == row, sum};
        candidate <= own < late_to && earlier != '0 ? {earlier, ~own} : '0;
      end
    end
  end
endmodule
