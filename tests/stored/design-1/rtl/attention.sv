// Attends for each row in PASSES passes over the cache, each for KV_HEADS of its heads. The layers
// that have a bit in LOCAL see only a WINDOW.
module attention #(
    parameter int KV_HEADS = 1,
    parameter int GROUP = 1,
    parameter int DIMS = 2,
    parameter int BEATS = 2,
    parameter int PASSES = 2,
    parameter int LANES = 1,
    parameter int SCALE = 11819,
    parameter logic [255:0] LOCAL = 1,
    parameter int WINDOW = 16,
    parameter logic [128*32-1:0] POWERS = '0,
    parameter logic [128*32-1:0] RECIPROCALS = '0,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed",
    localparam int HEADS = KV_HEADS * GROUP,
    localparam int SHORT = numbers::SHORT
) (
    input logic clk,
    input logic rst,
    input logic start,
    input logic [8:0] layers,
    input logic [5:0] rows,
    input logic [15:0] first_row,
    input logic queries_valid,
    output logic queries_ready,
    input logic [DIMS*SHORT-1:0] queries_data,
    input logic keys_valid,
    output logic keys_ready,
    input logic [KV_HEADS*DIMS*SHORT-1:0] keys_data,
    input logic values_valid,
    output logic values_ready,
    input logic [KV_HEADS*DIMS*SHORT-1:0] values_data,
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*numbers::VALUE-1:0] out_data
);
  logic [7:0] layer;
  logic [15:0] slot;
  logic [16:0] span;
  logic ends, last_pass;

  counter #(.COUNT(PASSES)) passes (.clk, .rst, .next(ends), .value(), .last(last_pass));
  walk position (
      .clk, .rst, .start, .layers, .rows, .first_row, .allowed('1), .next(ends && last_pass),
      .is_open(), .layer, .row(slot), .ends_layer()
  );
  // Queries take at least the one cycle that this needs.
  always_ff @(posedge clk) span <= LOCAL[layer] && 32'(slot) + 1 > WINDOW ? 17'(WINDOW) : slot + 17'd1;

  logic [HEADS*40-1:0] scores_data;
  logic [HEADS*17-1:0] weights_data;
  logic scores_valid, scores_ready, scores_last, weights_valid, weights_ready, weights_last;

  scores #(.KV_HEADS(KV_HEADS), .GROUP(GROUP), .DIMS(DIMS), .BEATS(BEATS), .SCALE(SCALE)) score (
      .clk, .rst, .span, .ends, .queries_valid, .queries_ready, .queries_data,
      .keys_valid, .keys_ready, .keys_data,
      .out_valid(scores_valid), .out_ready(scores_ready), .out_data(scores_data), .out_last(scores_last)
  );
  softmax #(.HEADS(HEADS), .PIECES(POWERS), .DEPTH(DEPTH), .STYLE(STYLE)) weigh (
      .clk, .rst, .in_valid(scores_valid), .in_ready(scores_ready), .in_data(scores_data),
      .in_last(scores_last), .out_valid(weights_valid), .out_ready(weights_ready),
      .out_data(weights_data), .out_last(weights_last)
  );
  mix #(
      .KV_HEADS(KV_HEADS), .GROUP(GROUP), .DIMS(DIMS), .BEATS(BEATS), .LANES(LANES), .PIECES(RECIPROCALS)
  ) add (
      .clk, .rst, .weights_valid, .weights_ready, .weights_data, .weights_last,
      .values_valid, .values_ready, .values_data, .out_valid, .out_ready, .out_data
  );
endmodule
