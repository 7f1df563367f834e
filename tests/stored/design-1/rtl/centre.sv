// Takes the mean off each run of BEATS tokens. The mean is (sum * SHARE) >>> SHIFT.
module centre #(
    parameter int LANES = 1,
    parameter int BEATS = 2,
    parameter int SHARE = 65536,
    parameter int SHIFT = 17,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed",
    localparam int VALUE = numbers::VALUE,
    localparam int TOTAL = VALUE + $clog2(LANES * BEATS)
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [LANES*VALUE-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*VALUE-1:0] out_data
);
  logic [numbers::bits_for(BEATS)-1:0] beat;
  logic last, has_room, measures, measure, summary_valid, summary_ready;
  logic signed [TOTAL-1:0] total;
  logic signed [TOTAL+17:0] product;

  assign in_ready = has_room && measures;

  counter #(.COUNT(BEATS)) beats (.clk, .rst, .next(in_valid && in_ready), .value(beat), .last);
  pipeline #(.STAGES($clog2(LANES) + 2)) measuring (
      .clk, .rst, .in_valid(in_valid && has_room), .in_ready(measures), .emits(last),
      .out_valid(summary_valid), .out_ready(summary_ready), .step(measure)
  );
  running_sum #(.COUNT(LANES), .WIDTH(VALUE), .TOTAL(TOTAL)) adding (
      .clk, .step(measure), .live(in_valid && has_room), .first(beat == '0), .terms(in_data), .total
  );
  always_ff @(posedge clk) if (measure) product <= total * 18'(SHARE);

  logic [LANES*VALUE-1:0] values;
  logic [VALUE-1:0] mean;
  logic held_valid, held_ready, step;

  hold #(.WIDTH(LANES * VALUE), .SUMMARY(VALUE), .DEPTH(DEPTH), .STYLE(STYLE)) run (
      .clk, .rst, .in_valid(in_valid && measures), .in_ready(has_room), .in_data, .in_last(last),
      .summary_valid, .summary_ready, .summary_data(VALUE'(product >>> SHIFT)),
      .out_valid(held_valid), .out_ready(held_ready), .out_data(values), .out_last(), .out_summary(mean)
  );
  pipeline #(.STAGES(1)) applying (
      .clk, .rst, .in_valid(held_valid), .in_ready(held_ready), .emits(1'b1), .out_valid, .out_ready, .step
  );

  for (genvar l = 0; l < LANES; l++) begin : lane
    always_ff @(posedge clk) if (step) out_data[l*VALUE+:VALUE] <= values[l*VALUE+:VALUE] - mean;
  end
endmodule
