// One write port and one registered read port, which never meet at an address.
module ram #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 32,
    // verilator lint_off UNUSEDPARAM
    parameter STYLE = "distributed",
    // verilator lint_on UNUSEDPARAM
    localparam int ADDRESS = numbers::bits_for(DEPTH)
) (
    input logic clk,
    input logic write,
    input logic [ADDRESS-1:0] write_address,
    input logic [WIDTH-1:0] write_data,
    input logic read,
    input logic [ADDRESS-1:0] read_address,
    output logic [WIDTH-1:0] read_data
);
  (* ram_style = STYLE, no_rw_check *) logic [WIDTH-1:0] words[DEPTH];

  always_ff @(posedge clk) begin
    if (read) read_data <= words[read_address];
    if (write) words[write_address] <= write_data;
  end
endmodule
