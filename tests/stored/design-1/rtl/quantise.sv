// Rounds each 32 values to bytes, at the least power of two that their largest allows.
module quantise #(
    parameter int LANES = 1,
    parameter int DEPTH = 64,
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
    output logic [numbers::BLOCK-1:0] out_data
);
  logic [numbers::bits_for(32/LANES)-1:0] beat;
  logic last, has_room, measures, measure, takes, summary_valid, summary_ready;
  // The bits above a byte in which some value differs from its sign.
  logic [31:0] used_now, used;
  logic [5:0] length, summary;

  assign in_ready = has_room && measures;
  assign takes = in_valid && in_ready;

  counter #(.COUNT(32 / LANES)) beats (.clk, .rst, .next(takes), .value(beat), .last);
  pipeline #(.STAGES(2)) measuring (
      .clk, .rst, .in_valid(in_valid && has_room), .in_ready(measures), .emits(last),
      .out_valid(summary_valid), .out_ready(summary_ready), .step(measure)
  );

  always_comb begin
    used_now = beat == '0 ? '0 : used;
    for (int l = 0; l < LANES; l++) used_now |= in_data[l*VALUE+7+:32] ^ {32{in_data[l*VALUE+39]}};
    length = '0;
    for (int i = 0; i < 32; i++) if (used[i]) length = 6'(i + 1);
  end

  always_ff @(posedge clk) begin
    if (takes) used <= used_now;
    if (measure) summary <= length;
  end

  logic [LANES*VALUE-1:0] values;
  logic [255:0] all_codes;
  logic [5:0] exponent, late_exponent;
  logic held_valid, held_ready, held_last, step, is_live;

  hold #(.WIDTH(LANES * VALUE), .SUMMARY(6), .DEPTH(DEPTH), .STYLE(STYLE)) block (
      .clk, .rst, .in_valid(in_valid && measures), .in_ready(has_room), .in_data, .in_last(last),
      .summary_valid, .summary_ready, .summary_data(summary), .out_valid(held_valid),
      .out_ready(held_ready), .out_data(values), .out_last(held_last), .out_summary(exponent)
  );
  pipeline #(.STAGES(2)) rounding (
      .clk, .rst, .in_valid(held_valid), .in_ready(held_ready), .emits(held_last),
      .out_valid, .out_ready, .step
  );
  delay #(.WIDTH(6), .STAGES(2)) exponent_wait (.clk, .step, .in(exponent), .out(late_exponent));

  logic [LANES*8-1:0] codes;
  for (genvar l = 0; l < LANES; l++) begin : lane
    logic [8:0] doubled;
    logic [7:0] rounded;
    always_ff @(posedge clk) if (step) doubled <= 9'({values[l*VALUE+:VALUE], 1'b0} >> exponent);
    assign rounded = doubled[8:1] + 8'(doubled[0]);
    assign codes[8*l+:8] = rounded != 8'h80 ? rounded : doubled[8] ? 8'h81 : 8'h7f;
  end

  always_ff @(posedge clk) begin
    if (step) is_live <= held_valid;
    if (step && is_live) all_codes <= 256'({codes, all_codes} >> (8 * LANES));
  end
  assign out_data = {late_exponent, all_codes};
endmodule
