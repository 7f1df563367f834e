// The sum of COUNT signed terms, a power of two, after log2(COUNT) steps.
module adder_tree #(
    parameter int COUNT = 2,
    parameter int WIDTH = 8,
    localparam int LEVELS = $clog2(COUNT)
) (
    // verilator lint_off UNUSEDSIGNAL
    input logic clk,
    input logic step,
    // verilator lint_on UNUSEDSIGNAL
    input logic [COUNT*WIDTH-1:0] terms,
    output logic signed [WIDTH+LEVELS-1:0] total
);
  for (genvar l = 0; l <= LEVELS; l++) begin : level
    for (genvar i = 0; i < COUNT >> l; i++) begin : node
      logic signed [WIDTH+l-1:0] sum;
      if (l == 0) begin : leaf
        assign sum = terms[i*WIDTH+:WIDTH];
      end else begin : branch
        always_ff @(posedge clk) begin
          if (step)
            sum <= (WIDTH + l)'(level[l-1].node[2*i].sum) + (WIDTH + l)'(level[l-1].node[2*i+1].sum);
        end
      end
    end
  end
  assign total = level[LEVELS].node[0].sum;
endmodule
