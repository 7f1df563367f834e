// One of AXI4's address channels, for CLIENTS of which the lowest wins. Its number is the ID.
module address_port #(
    parameter int PORT = 128,
    parameter int CLIENTS = 2
) (
    input logic clk,
    input logic rst,
    input logic [51:0] base,  // in units of 4 KiB
    input logic may_take,
    input logic [CLIENTS-1:0] request_valid,
    output logic [CLIENTS-1:0] request_ready,
    input logic [CLIENTS*36-1:0] request_data,
    output logic valid,
    input logic ready,
    output logic [63:0] addr,
    output logic [7:0] len,
    output logic [5:0] id,
    output logic [2:0] size,
    output logic [1:0] burst
);
  localparam int BITS = numbers::bits_for(CLIENTS);

  logic [BITS-1:0] winner;
  logic [35:0] offered, request;
  logic takes;

  always_comb begin
    winner = '0;
    for (int i = CLIENTS - 1; i >= 0; i--) if (request_valid[i]) winner = BITS'(i);
  end
  pick #(.WIDTH(36), .COUNT(CLIENTS)) one (.choices(request_data), .index(winner), .chosen(offered));

  assign takes = may_take && !valid && request_valid != '0;
  assign request_ready = CLIENTS'(takes) << winner;
  assign addr = {base, 12'b0} + (64'(request[31:0]) << $clog2(PORT / 8));
  assign len = 8'(request[35:32]);
  assign size = 3'($clog2(PORT / 8));
  assign burst = 2'b01;

  always_ff @(posedge clk) begin
    if (takes) {id, request} <= {6'(winner), offered};
    valid <= !rst && (takes || (valid && !ready));
  end
endmodule
