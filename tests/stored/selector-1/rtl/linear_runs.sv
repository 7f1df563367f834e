// For each row of each layer, the same run of WORDS words REPEATS times. ROW_STRIDE is 0 or a power
// of two, and the layers that have a bit in LOCAL begin LOCAL_OFFSET further on.
module linear_runs #(
    parameter int BASE = 0,
    parameter int WORDS = 1,
    parameter int REPEATS = 1,
    parameter int LAYER_STRIDE = 0,
    parameter int ROW_STRIDE = 0,
    parameter logic [255:0] LOCAL = 0,
    parameter int LOCAL_OFFSET = 0
) (
    input logic clk,
    input logic rst,
    input logic start,
    input logic [8:0] layers,
    input logic [5:0] rows,
    input logic [15:0] first_row,
    input logic [13:0] allowed,
    output logic run_valid,
    input logic run_ready,
    output logic [31:0] run_address,
    output logic [31:0] run_words,
    output logic run_ends_row
);
  logic [31:0] layer_base;
  logic [15:0] row;
  logic [7:0] layer;
  logic gives, ends_layer;

  assign gives = run_valid && run_ready;
  assign run_address = layer_base + 32'(row) * ROW_STRIDE + (LOCAL[layer] ? LOCAL_OFFSET : 0);
  assign run_words = WORDS;

  counter #(.COUNT(REPEATS)) repeats (.clk, .rst, .next(gives), .value(), .last(run_ends_row));
  walk position (
      .clk, .rst, .start, .layers, .rows, .first_row, .allowed, .next(gives && run_ends_row),
      .is_open(run_valid), .layer, .row, .ends_layer
  );

  always_ff @(posedge clk) begin
    if (start || LAYER_STRIDE == 0) layer_base <= BASE;
    else if (gives && run_ends_row && ends_layer) layer_base <= layer_base + LAYER_STRIDE;
  end
endmodule
