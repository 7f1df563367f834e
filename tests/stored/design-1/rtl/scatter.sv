// Cuts each token into PARTS, the lowest first.
module scatter #(
    parameter int WIDTH = 8,
    parameter int PARTS = 2
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [PARTS*WIDTH-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data
);
  logic [numbers::bits_for(PARTS)-1:0] part;
  logic last;

  counter #(.COUNT(PARTS)) parts (.clk, .rst, .next(in_valid && out_ready), .value(part), .last);
  pick #(.WIDTH(WIDTH), .COUNT(PARTS)) one (.choices(in_data), .index(part), .chosen(out_data));

  assign in_ready = out_ready && last;
  assign out_valid = in_valid;
endmodule
