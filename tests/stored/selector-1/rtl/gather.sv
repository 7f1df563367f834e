// Makes one token of every PARTS, the first lowest.
module gather #(
    parameter int WIDTH = 8,
    parameter int PARTS = 2
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [PARTS*WIDTH-1:0] out_data
);
  logic takes, last;
  assign in_ready = !out_valid || out_ready;
  assign takes = in_valid && in_ready;

  counter #(.COUNT(PARTS)) parts (.clk, .rst, .next(takes), .value(), .last);

  always_ff @(posedge clk) begin
    if (takes) out_data <= (PARTS * WIDTH)'({in_data, out_data} >> WIDTH);
    if (rst) out_valid <= 1'b0;
    else if (in_ready) out_valid <= in_valid && last;
  end
endmodule
