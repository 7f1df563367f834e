// The read half of a channel's AXI4 master. Its clients take rdata as it is.
module read_port #(
    parameter int PORT = 128,
    parameter int CLIENTS = 2
) (
    input logic clk,
    input logic rst,
    input logic [51:0] base,
    input logic [CLIENTS-1:0] request_valid,
    output logic [CLIENTS-1:0] request_ready,
    input logic [CLIENTS*36-1:0] request_data,
    output logic [CLIENTS-1:0] word_valid,
    output logic fault,
    output logic arvalid,
    input logic arready,
    output logic [63:0] araddr,
    output logic [7:0] arlen,
    output logic [5:0] arid,
    output logic [2:0] arsize,
    output logic [1:0] arburst,
    input logic rvalid,
    output logic rready,
    input logic [5:0] rid,
    input logic [1:0] rresp
);
  address_port #(.PORT(PORT), .CLIENTS(CLIENTS)) addresses (
      .clk, .rst, .base, .may_take(1'b1), .request_valid, .request_ready, .request_data,
      .valid(arvalid), .ready(arready), .addr(araddr), .len(arlen), .id(arid), .size(arsize), .burst(arburst)
  );

  assign rready = 1'b1;
  assign word_valid = CLIENTS'(rvalid) << rid;
  assign fault = rvalid && rresp != '0;
endmodule
