// One output of a product: scales each block's dot product, and adds it to one of SUMS. It takes 4
// steps, and `adds`, `restarts` and `slot` come at the last.
module block_sum #(
    parameter int DOT = 17,
    parameter int SUMS = 1,
    localparam int VALUE = numbers::VALUE,
    localparam int GUARD = 4
) (
    input logic clk,
    input logic step,
    input logic signed [DOT-1:0] dot,
    input logic signed [DOT-1:0] excess,  // what the weights' offset added to it
    input logic [15:0] scale,  // f16
    input logic [5:0] exponent,
    input logic adds,
    input logic restarts,
    // verilator lint_off UNUSEDSIGNAL
    input logic [numbers::bits_for(SUMS)-1:0] slot,
    // verilator lint_on UNUSEDSIGNAL
    output logic [VALUE-1:0] out
);
  logic is_normal;
  logic signed [DOT-1:0] centred;
  logic signed [11:0] magnitude, mantissa;
  logic signed [DOT+10:0] product;
  logic [5:0] shift, places;
  logic [VALUE+GUARD-1:0] term, earlier, sum, total;

  assign is_normal = scale[14:10] != '0;
  assign magnitude = {1'b0, is_normal, scale[9:0]};
  assign sum = (restarts ? '0 : earlier) + term;
  assign out = VALUE'(total >> GUARD);

  always_ff @(posedge clk) begin
    if (step) begin
      centred <= dot - excess;
      mantissa <= scale[15] ? -magnitude : magnitude;
      shift <= exponent + 6'(scale[14:10]) - 6'(is_normal);
      product <= centred * mantissa;
      places <= shift;
      term <= (VALUE + GUARD)'((64'(product) << places) >> (64 - VALUE - GUARD));
      if (adds) total <= sum;
    end
  end

  if (SUMS == 1) begin : one
    assign earlier = total;
  end else begin : many
    (* ram_style = "distributed" *) logic [VALUE+GUARD-1:0] sums[SUMS];
    assign earlier = sums[slot];
    always_ff @(posedge clk) if (step && adds) sums[slot] <= sum;
  end
endmodule
