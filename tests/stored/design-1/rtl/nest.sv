// The addresses of a loop nest. Each loop has 32 bits in TRIPS and in JUMPS, the innermost lowest.
// Its jump is added when it advances and those inside it start again.
module nest #(
    parameter int LOOPS = 1,
    parameter logic [32*LOOPS-1:0] TRIPS = 2,
    parameter logic [32*LOOPS-1:0] JUMPS = 1,
    parameter int BITS = 1
) (
    input logic clk,
    input logic rst,
    input logic next,
    output logic [BITS-1:0] address,
    output logic last
);
  logic [LOOPS-1:0] ends;
  logic [BITS-1:0] jump;
  assign last = &ends;

  for (genvar i = 0; i < LOOPS; i++) begin : loop
    counter #(.COUNT(TRIPS[32*i+:32])) trips (
        .clk, .rst, .next(next && &(ends | ({LOOPS{1'b1}} << i))), .value(), .last(ends[i])
    );
  end

  always_comb begin
    jump = '0;
    for (int i = LOOPS - 1; i >= 0; i--) if (!ends[i]) jump = JUMPS[32*i+:BITS];
  end

  always_ff @(posedge clk) begin
    if (rst || (next && last)) address <= '0;
    else if (next) address <= address + jump;
  end
endmodule
