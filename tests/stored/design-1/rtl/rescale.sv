// (x * factor) >>> shift in each lane, after 2 steps.
module rescale #(
    parameter int LANES = 1,
    parameter int WIDTH = 40,
    localparam int VALUE = numbers::VALUE
) (
    input logic clk,
    input logic step,
    input logic [LANES*WIDTH-1:0] x,
    input logic [16:0] factor,
    input logic [5:0] shift,
    output logic [LANES*VALUE-1:0] y
);
  logic [5:0] places;
  always_ff @(posedge clk) if (step) places <= shift;

  for (genvar l = 0; l < LANES; l++) begin : lane
    logic signed [WIDTH+16:0] product;
    always_ff @(posedge clk) begin
      if (step) begin
        product <= $signed(x[l*WIDTH+:WIDTH]) * $signed({1'b0, factor});
        y[l*VALUE+:VALUE] <= VALUE'(product >>> places);
      end
    end
  end
endmodule
