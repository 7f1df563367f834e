// Two dot products of unsigned weights with the same 32 signed codes, after 7 steps. One
// multiplier makes both products, far enough apart that four can be added before they touch.
module dot_pair #(
    parameter int BITS = 4,
    localparam int GAP = BITS + 10
) (
    input logic clk,
    input logic step,
    input logic [2*32*BITS-1:0] weights,
    input logic [32*8-1:0] codes,
    output logic signed [GAP+2:0] low_dot,
    output logic signed [GAP+2:0] high_dot
);
  logic [8*GAP-1:0] lows, highs;

  for (genvar q = 0; q < 8; q++) begin : quad
    for (genvar i = 0; i < 4; i++) begin : term
      localparam int AT = 4 * q + i;
      logic signed [GAP+BITS:0] both;
      logic signed [2*GAP-1:0] product;
      assign both = {1'b0, weights[(32+AT)*BITS+:BITS], 10'b0, weights[AT*BITS+:BITS]};
      always_ff @(posedge clk) if (step) product <= both * $signed(codes[8*AT+:8]);
    end

    logic [2*GAP-1:0] left, right, sum;
    always_ff @(posedge clk) begin
      if (step) begin
        left <= term[0].product + term[1].product;
        right <= term[2].product + term[3].product;
        sum <= left + right;
        lows[q*GAP+:GAP] <= sum[GAP-1:0];
        // A negative lower sum has borrowed one from the upper.
        highs[q*GAP+:GAP] <= sum[2*GAP-1:GAP] + GAP'(sum[GAP-1]);
      end
    end
  end

  adder_tree #(.COUNT(8), .WIDTH(GAP)) low (.clk, .step, .terms(lows), .total(low_dot));
  adder_tree #(.COUNT(8), .WIDTH(GAP)) high (.clk, .step, .terms(highs), .total(high_dot));
endmodule
