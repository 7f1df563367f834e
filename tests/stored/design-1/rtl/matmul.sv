// Multiplies a row of BLOCKS blocks by a matrix, for LANES outputs at once. Its loops are
// [tiles of outputs][blocks][INNER tiles], so it takes the row once for each INNER tiles.
//
// A word of weights has 32 codes for each lane. Before each 2 * BITS such words, and before the
// first of a matrix, comes a word with their f16 scales.
module matmul #(
    parameter int LANES = 2,
    parameter int BITS = 4,
    parameter int BLOCKS = 2,
    parameter int OUTER = 2,
    parameter int INNER = 1,
    localparam int VALUE = numbers::VALUE,
    localparam int SHARE = 32 * BITS
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [numbers::BLOCK-1:0] in_data,
    input logic weights_valid,
    output logic weights_ready,
    input logic [LANES*SHARE-1:0] weights_data,
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*VALUE-1:0] out_data
);
  localparam int DOT = BITS + 13;
  localparam int DOT_STEPS = 7;
  localparam int SLOT = numbers::bits_for(INNER);

  logic [LANES*SHARE-1:0] scales;
  logic [$clog2(2*BITS)-1:0] scale_index;
  logic [numbers::bits_for(BLOCKS)-1:0] block;
  logic [SLOT-1:0] inner, slot;
  logic has_scales, live, moves, fires, step, adds, restarts;
  logic last_scale, last_inner, last_block, last_outer, ends;

  assign live = has_scales && weights_valid && in_valid;
  assign fires = live && moves;
  assign ends = fires && last_inner && last_block && last_outer;
  assign in_ready = has_scales && weights_valid && moves && last_inner;
  assign weights_ready = !has_scales || (in_valid && moves);

  counter #(.COUNT(2 * BITS)) scale_count (
      .clk, .rst(rst || ends), .next(fires), .value(scale_index), .last(last_scale)
  );
  counter #(.COUNT(INNER)) inner_count (.clk, .rst, .next(fires), .value(inner), .last(last_inner));
  counter #(.COUNT(BLOCKS)) block_count (
      .clk, .rst, .next(fires && last_inner), .value(block), .last(last_block)
  );
  counter #(.COUNT(OUTER)) outer_count (
      .clk, .rst, .next(fires && last_inner && last_block), .value(), .last(last_outer)
  );
  pipeline #(.STAGES(DOT_STEPS + 4)) stages (
      .clk, .rst, .in_valid(live), .in_ready(moves), .emits(last_block), .out_valid, .out_ready, .step
  );

  always_ff @(posedge clk) begin
    if (!has_scales && weights_valid) scales <= weights_data;
    if (rst || ends || (fires && last_scale)) has_scales <= 1'b0;
    else if (weights_valid) has_scales <= 1'b1;
  end

  // Weights are stored with 2^(BITS - 1) added, so that two can share a multiplier's port.
  logic signed [12:0] code_sum, late_code_sum;
  logic [5:0] exponent;
  adder_tree #(.COUNT(32), .WIDTH(8)) codes (.clk, .step, .terms(in_data[255:0]), .total(code_sum));
  delay #(.WIDTH(13), .STAGES(DOT_STEPS - 5)) code_wait (.clk, .step, .in(code_sum), .out(late_code_sum));
  delay #(.WIDTH(6), .STAGES(DOT_STEPS)) exponent_wait (.clk, .step, .in(in_data[261:256]), .out(exponent));
  delay #(.WIDTH(SLOT + 2), .STAGES(DOT_STEPS + 3)) flags (
      .clk, .step, .in({live, block == '0, inner}), .out({adds, restarts, slot})
  );

  for (genvar p = 0; p < LANES / 2; p++) begin : pair
    logic [2*DOT-1:0] dots;
    dot_pair #(.BITS(BITS)) multiply (
        .clk, .step, .weights(weights_data[2*p*SHARE+:2*SHARE]), .codes(in_data[255:0]),
        .low_dot(dots[0+:DOT]), .high_dot(dots[DOT+:DOT])
    );
    for (genvar i = 0; i < 2; i++) begin : lane
      logic [SHARE-1:0] own_scales;
      logic [15:0] scale;
      assign own_scales = scales[(2*p+i)*SHARE+:SHARE];
      delay #(.WIDTH(16), .STAGES(DOT_STEPS)) scale_wait (
          .clk, .step, .in(own_scales[{scale_index, 4'b0}+:16]), .out(scale)
      );
      block_sum #(.DOT(DOT), .SUMS(INNER)) add (
          .clk, .step, .dot(dots[i*DOT+:DOT]), .excess(DOT'(late_code_sum) <<< (BITS - 1)),
          .scale, .exponent, .adds, .restarts, .slot, .out(out_data[(2*p+i)*VALUE+:VALUE])
      );
    end
  end
endmodule
