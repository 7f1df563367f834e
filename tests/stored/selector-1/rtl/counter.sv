// Counts from 0 to COUNT - 1, and round again.
module counter #(
    parameter int COUNT = 2,
    localparam int BITS = numbers::bits_for(COUNT)
) (
    input logic clk,
    input logic rst,
    input logic next,
    output logic [BITS-1:0] value,
    output logic last
);
  assign last = COUNT == 1 || value == BITS'(COUNT - 1);

  always_ff @(posedge clk) begin
    if (rst || COUNT == 1 || (next && last)) value <= '0;
    else if (next) value <= value + 1'b1;
  end
endmodule
