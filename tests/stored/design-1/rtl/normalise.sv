// Divides each run of BEATS tokens by its root mean square. EPSILON is added to the sum of
// squares, and the root of the run's length is in PIECES and SHIFT.
module normalise #(
    parameter int LANES = 1,
    parameter int BEATS = 2,
    parameter logic [63:0] EPSILON = 1024,
    parameter int SHIFT = 45,
    parameter logic [128*32-1:0] PIECES = '0,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed",
    localparam int VALUE = numbers::VALUE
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
  localparam int TOTAL = 96;
  localparam int SEARCH = 6;

  logic [numbers::bits_for(BEATS)-1:0] beat;
  logic last, has_room, measures, measure, live, first, summary_valid, summary_ready;
  logic [LANES*2*VALUE-1:0] squares;
  logic [TOTAL-1:0] total, padded;
  logic [16:0] found_factor, factor;
  logic [SEARCH-1:0] pairs, shift;

  assign in_ready = has_room && measures;

  counter #(.COUNT(BEATS)) beats (.clk, .rst, .next(in_valid && in_ready), .value(beat), .last);
  pipeline #(.STAGES($clog2(LANES) + SEARCH + 6)) measuring (
      .clk, .rst, .in_valid(in_valid && has_room), .in_ready(measures), .emits(last),
      .out_valid(summary_valid), .out_ready(summary_ready), .step(measure)
  );

  for (genvar l = 0; l < LANES; l++) begin : lane
    logic signed [VALUE-1:0] x;
    assign x = in_data[l*VALUE+:VALUE];
    always_ff @(posedge clk) if (measure) squares[l*2*VALUE+:2*VALUE] <= x * x;
  end

  always_ff @(posedge clk) begin
    if (measure) begin
      live <= in_valid && has_room;
      first <= beat == '0;
      padded <= total + TOTAL'(EPSILON);
    end
  end

  running_sum #(.COUNT(LANES), .WIDTH(2 * VALUE), .TOTAL(TOTAL)) adding (
      .clk, .step(measure), .live, .first, .terms(squares), .total
  );
  inverse #(.WIDTH(TOTAL), .SEARCH(SEARCH), .PIECES(PIECES)) root (
      .clk, .step(measure), .x(padded), .factor(found_factor), .pairs
  );

  logic [LANES*VALUE-1:0] values;
  logic held_valid, held_ready, step;

  hold #(.WIDTH(LANES * VALUE), .SUMMARY(17 + SEARCH), .DEPTH(DEPTH), .STYLE(STYLE)) run (
      .clk, .rst, .in_valid(in_valid && measures), .in_ready(has_room), .in_data, .in_last(last),
      .summary_valid, .summary_ready, .summary_data({found_factor, SEARCH'(SHIFT) - pairs}),
      .out_valid(held_valid), .out_ready(held_ready), .out_data(values), .out_last(),
      .out_summary({factor, shift})
  );
  pipeline #(.STAGES(2)) applying (
      .clk, .rst, .in_valid(held_valid), .in_ready(held_ready), .emits(1'b1), .out_valid, .out_ready, .step
  );
  rescale #(.LANES(LANES), .WIDTH(VALUE)) divide (.clk, .step, .x(values), .factor, .shift, .y(out_data));
endmodule
