// Of COUNT candidates at a time, passes on those above the floor, one a cycle. The top bit of either
// stream marks the end of a search, in a token of its own.
module sieve #(
    parameter int COUNT = 2,
    parameter int WIDTH = 64
) (
    input logic clk,
    input logic rst,
    input logic [WIDTH-1:0] floor,
    input logic in_valid,
    output logic in_ready,
    input logic [COUNT*WIDTH:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH:0] out_data
);
  logic [COUNT*WIDTH-1:0] held;
  logic [COUNT-1:0] passing, pending, rest;
  logic [WIDTH-1:0] chosen;
  logic ends;

  assign rest = pending & (pending - 1'b1);
  assign out_valid = ends || pending != '0;
  assign out_data = {ends, chosen};
  // The floor is the last search's until its end has been taken.
  assign in_ready = !ends && (pending == '0 || (rest == '0 && out_ready));

  for (genvar i = 0; i < COUNT; i++) begin : candidate
    assign passing[i] = in_data[i*WIDTH+:WIDTH] > floor;
  end

  always_comb begin
    chosen = '0;
    for (int i = 0; i < COUNT; i++) chosen = chosen | (pending[i] && !rest[i] ? held[i*WIDTH+:WIDTH] : '0);
  end

  always_ff @(posedge clk) begin
    if (in_ready) held <= in_data[COUNT*WIDTH-1:0];
    if (rst) {ends, pending} <= '0;
    else if (in_ready) {ends, pending} <= in_valid ? {in_data[COUNT*WIDTH], passing} : '0;
    else if (out_ready) {ends, pending} <= {1'b0, rest};
  end
endmodule
