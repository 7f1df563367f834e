// The registers, on AXI4-Lite. registers.md describes them.
module control #(
    parameter int CHANNELS = 1,
    parameter logic [31:0] IDENTITY = 0
) (
    input logic clk,
    input logic rst,
    input logic awvalid,
    output logic awready,
    input logic [20:0] awaddr,
    input logic wvalid,
    output logic wready,
    input logic [31:0] wdata,
    output logic bvalid,
    input logic bready,
    output logic [1:0] bresp,
    input logic arvalid,
    output logic arready,
    input logic [20:0] araddr,
    output logic rvalid,
    input logic rready,
    output logic [31:0] rdata,
    output logic [1:0] rresp,

    output logic start,
    output logic [8:0] layers,
    output logic [5:0] rows,
    output logic [5:0] logit_rows,
    output logic [15:0] first_slot,
    output logic [15:0] first_logit_row,
    output logic [CHANNELS*52-1:0] bases,
    output logic table_write,
    output logic [17:0] table_address,
    output logic [31:0] table_data,

    input logic fault,
    input logic [13:0] block_finished,
    input logic [13:0] head_finished,
    output logic [13:0] block_allowed,
    output logic [13:0] head_allowed
);
  localparam logic [20:0] ID = 'h00, STATUS = 'h04, LAYERS = 'h08, ROWS = 'h0c, LOGIT_ROWS = 'h10;
  localparam logic [20:0] FIRST_SLOT = 'h14, CYCLES = 'h18, CYCLES_HIGH = 'h1c, BASES = 'h100;

  logic [63:0] cycles;
  logic [13:0] block_rows;
  logic is_busy, has_fault, writes, block_is_done;

  assign {awready, wready} = {2{awvalid && wvalid && !bvalid}};
  assign arready = !rvalid;
  assign {bresp, rresp} = '0;
  assign writes = awready && !is_busy && !start;

  assign block_is_done = block_finished == block_rows;
  assign block_allowed = block_finished + 14'(rows);
  assign head_allowed = {14{block_is_done}};
  assign first_logit_row = 16'(6'(rows - logit_rows));

  always_ff @(posedge clk) begin
    if (writes && awaddr == LAYERS) layers <= wdata[8:0];
    if (writes && awaddr == ROWS) rows <= wdata[5:0];
    if (writes && awaddr == LOGIT_ROWS) logit_rows <= wdata[5:0];
    if (writes && awaddr == FIRST_SLOT) first_slot <= wdata[15:0];
    {table_write, table_address, table_data} <= {writes && awaddr[20], awaddr[19:2], wdata};
    block_rows <= layers * rows;

    if (start) cycles <= '0;
    else if (is_busy) cycles <= cycles + 1'b1;

    if (arready) begin
      case (araddr)
        ID: rdata <= IDENTITY;
        STATUS: rdata <= 32'({has_fault, is_busy || start});
        CYCLES: rdata <= cycles[31:0];
        CYCLES_HIGH: rdata <= cycles[63:32];
        default: rdata <= '0;
      endcase
    end

    if (rst) begin
      {start, is_busy, has_fault, bvalid, rvalid} <= '0;
    end else begin
      start <= writes && awaddr == STATUS && wdata[0];
      is_busy <= start || (is_busy && !(block_is_done && head_finished == 14'(logit_rows)));
      has_fault <= !start && (has_fault || fault);
      bvalid <= awready || (bvalid && !bready);
      rvalid <= rvalid ? !rready : arvalid;
    end
  end

  for (genvar c = 0; c < CHANNELS; c++) begin : channel
    always_ff @(posedge clk) begin
      if (writes && awaddr == BASES + 8 * c) bases[52*c+:20] <= wdata[31:12];
      if (writes && awaddr == BASES + 8 * c + 4) bases[52*c+20+:32] <= wdata;
    end
  end
endmodule
