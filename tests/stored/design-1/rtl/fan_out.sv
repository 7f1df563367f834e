// Gives each token to all its outputs at once. Their `ready` must not wait for `valid`.
module fan_out #(
    parameter int WIDTH = 8,
    parameter int OUTPUTS = 2
) (
    // verilator lint_off UNUSEDSIGNAL
    input logic clk,
    input logic rst,
    // verilator lint_on UNUSEDSIGNAL
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic [OUTPUTS-1:0] out_valid,
    input logic [OUTPUTS-1:0] out_ready,
    output logic [OUTPUTS*WIDTH-1:0] out_data
);
  assign in_ready = &out_ready;
  assign out_valid = {OUTPUTS{in_valid && in_ready}};
  assign out_data = {OUTPUTS{in_data}};
endmodule
