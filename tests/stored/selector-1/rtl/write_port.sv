// The write half of a channel's AXI4 master. It sends one burst's words before it takes another.
module write_port #(
    parameter int PORT = 128,
    parameter int CLIENTS = 2
) (
    input logic clk,
    input logic rst,
    input logic [51:0] base,
    input logic [CLIENTS-1:0] request_valid,
    output logic [CLIENTS-1:0] request_ready,
    input logic [CLIENTS*36-1:0] request_data,
    input logic [CLIENTS-1:0] word_valid,
    output logic [CLIENTS-1:0] word_ready,
    input logic [CLIENTS*PORT-1:0] word_data,
    output logic [CLIENTS-1:0] answered,
    output logic fault,
    output logic awvalid,
    input logic awready,
    output logic [63:0] awaddr,
    output logic [7:0] awlen,
    output logic [5:0] awid,
    output logic [2:0] awsize,
    output logic [1:0] awburst,
    output logic wvalid,
    input logic wready,
    output logic [PORT-1:0] wdata,
    output logic [PORT/8-1:0] wstrb,
    output logic wlast,
    input logic bvalid,
    output logic bready,
    input logic [5:0] bid,
    input logic [1:0] bresp
);
  logic [CLIENTS-1:0] owner;
  logic [3:0] sent;

  address_port #(.PORT(PORT), .CLIENTS(CLIENTS)) addresses (
      .clk, .rst, .base, .may_take(owner == '0), .request_valid, .request_ready, .request_data,
      .valid(awvalid), .ready(awready), .addr(awaddr), .len(awlen), .id(awid), .size(awsize), .burst(awburst)
  );
  pick #(.WIDTH(PORT), .COUNT(CLIENTS)) one (
      .choices(word_data), .index(awid[numbers::bits_for(CLIENTS)-1:0]), .chosen(wdata)
  );

  assign wvalid = (owner & word_valid) != '0;
  assign word_ready = wready ? owner : '0;
  assign wstrb = '1;
  assign wlast = sent == awlen[3:0];
  assign bready = 1'b1;
  assign answered = CLIENTS'(bvalid) << bid;
  assign fault = bvalid && bresp != '0;

  always_ff @(posedge clk) begin
    if (rst || (wvalid && wready && wlast)) begin
      owner <= '0;
      sent <= '0;
    end else begin
      owner <= owner | request_ready;
      if (wvalid && wready) sent <= sent + 1'b1;
    end
  end
endmodule
