// Joins two kernels, by a FIFO or, at a DEPTH of 0, by wires. In simulation, +stalls=N shuts each
// of its ends for N% of the time, at random.
module link #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2,
    // verilator lint_off UNUSEDPARAM
    parameter STYLE = "distributed"
    // verilator lint_on UNUSEDPARAM
) (
    // verilator lint_off UNUSEDSIGNAL
    input logic clk,
    input logic rst,
    // verilator lint_on UNUSEDSIGNAL
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data
);
  logic in_open, out_open;

`ifdef SLUICE_SIMULATION
  int unsigned stalls;
  initial if (!$value$plusargs("stalls=%d", stalls)) stalls = 0;

  always_ff @(posedge clk) begin
    if (rst) {in_open, out_open} <= '1;
    else if (stalls != 0) begin
      if ($urandom % 4 == 0) in_open <= $urandom % 100 >= stalls;
      if ($urandom % 4 == 0) out_open <= $urandom % 100 >= stalls;
    end
  end
`else
  assign {in_open, out_open} = '1;
`endif

  if (DEPTH == 0) begin : wires
    assign in_ready = out_ready && in_open && out_open;
    assign out_valid = in_valid && in_open && out_open;
    assign out_data = in_data;
  end else begin : buffered
    logic has_room, has_token;
    assign in_ready = has_room && in_open;
    assign out_valid = has_token && out_open;
    fifo #(.WIDTH(WIDTH), .DEPTH(DEPTH), .STYLE(STYLE)) tokens (
        .clk, .rst, .in_valid(in_valid && in_open), .in_ready(has_room), .in_data,
        .out_valid(has_token), .out_ready(out_ready && out_open), .out_data
    );
  end
endmodule
