// Deals tokens to its outputs in turn. Each has 32 bits in SHARES, for the tokens of its turn.
module chunk #(
    parameter int WIDTH = 8,
    parameter int OUTPUTS = 2,
    parameter logic [32*OUTPUTS-1:0] SHARES = {32'd1, 32'd2}
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic [OUTPUTS-1:0] out_valid,
    input logic [OUTPUTS-1:0] out_ready,
    output logic [OUTPUTS*WIDTH-1:0] out_data
);
  logic [OUTPUTS-1:0] turn, dealt, ends;

  assign in_ready = (turn & out_ready) != '0;
  assign out_valid = in_valid ? turn : '0;
  assign out_data = {OUTPUTS{in_data}};
  assign dealt = out_valid & out_ready;

  for (genvar i = 0; i < OUTPUTS; i++) begin : share
    counter #(.COUNT(SHARES[32*i+:32])) tokens (.clk, .rst, .next(dealt[i]), .value(), .last(ends[i]));
  end

  always_ff @(posedge clk) begin
    if (rst) turn <= 1;
    else if ((dealt & ends) != '0) turn <= {turn[OUTPUTS-2:0], turn[OUTPUTS-1]};
  end
endmodule
