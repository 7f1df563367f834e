// Holds DEPTH tokens, two or more, and one at its output. A token takes two cycles to pass.
module fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2,
    parameter STYLE = "distributed",
    localparam int ADDRESS = $clog2(DEPTH)
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data
);
  logic [ADDRESS-1:0] head, tail;
  logic [ADDRESS:0] count;
  logic write, read;

  assign in_ready = count != (ADDRESS + 1)'(DEPTH);
  assign write = in_valid && in_ready;
  assign read = count != '0 && (!out_valid || out_ready);

  ram #(.WIDTH(WIDTH), .DEPTH(1 << ADDRESS), .STYLE(STYLE)) store (
      .clk, .write, .write_address(tail), .write_data(in_data),
      .read, .read_address(head), .read_data(out_data)
  );

  always_ff @(posedge clk) begin
    if (rst) begin
      head <= '0;
      tail <= '0;
      count <= '0;
      out_valid <= 1'b0;
    end else begin
      if (write) tail <= tail + 1'b1;
      if (read) head <= head + 1'b1;
      if (write != read) count <= count + {{ADDRESS{read}}, 1'b1};
      out_valid <= read || (out_valid && !out_ready);
    end
  end
endmodule
