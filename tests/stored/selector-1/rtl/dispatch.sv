// Takes a selector's orders, which registers.md describes. It asks for the words of those that read
// external memory, and passes each on. A token is PARTS words of a channel.
module dispatch #(
    parameter int PARTS = 1,
    localparam int INDEX = numbers::INDEX
) (
    // verilator lint_off UNUSEDSIGNAL
    input logic clk,
    input logic rst,
    input logic [255:0] in_data,
    // verilator lint_on UNUSEDSIGNAL
    input logic in_valid,
    output logic in_ready,
    output logic run_valid,
    input logic run_ready,
    output logic [31:0] run_address,
    output logic [31:0] run_words,
    output logic out_valid,
    input logic out_ready,
    output logic [numbers::ORDER-1:0] out_data
);
  logic is_inside;

  assign is_inside = in_data[192];
  assign in_ready = out_ready && run_ready;
  assign out_valid = in_valid && run_ready;
  assign run_valid = in_valid && out_ready && !is_inside;
  assign run_address = in_data[0+:32] * PARTS;
  assign run_words = in_data[32+:32] * PARTS;
  assign out_data = {
    in_data[192+:4], in_data[160+:16], in_data[128+:INDEX], in_data[96+:INDEX],
    in_data[64+:INDEX], in_data[32+:INDEX], in_data[0+:INDEX]
  };
endmodule
