// Adds up runs of tokens of COUNT terms. A token's `live` and `first` come with its terms, and the
// total includes it after log2(COUNT) + 1 steps.
module running_sum #(
    parameter int COUNT = 2,
    parameter int WIDTH = 8,
    parameter int TOTAL = 16,
    localparam int LEVELS = $clog2(COUNT)
) (
    input logic clk,
    input logic step,
    input logic live,
    input logic first,
    input logic [COUNT*WIDTH-1:0] terms,
    output logic signed [TOTAL-1:0] total
);
  logic signed [WIDTH+LEVELS-1:0] sum;
  logic adds, restarts;

  adder_tree #(.COUNT(COUNT), .WIDTH(WIDTH)) tree (.clk, .step, .terms, .total(sum));
  delay #(.WIDTH(2), .STAGES(LEVELS)) flags (.clk, .step, .in({live, first}), .out({adds, restarts}));

  always_ff @(posedge clk) if (step && adds) total <= (restarts ? '0 : total) + TOTAL'(sum);
endmodule
