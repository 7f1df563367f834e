// Shifts x left by `pairs` of bits until it reads as a number from 1 to 4, and looks that up in a
// curve. It takes SEARCH + 3 steps, and finds up to 2^SEARCH - 1 pairs.
module inverse #(
    parameter int WIDTH = 34,
    parameter int SEARCH = 4,
    parameter logic [128*32-1:0] PIECES = '0
) (
    input logic clk,
    input logic step,
    input logic [WIDTH-1:0] x,
    output logic [16:0] factor,
    output logic [SEARCH-1:0] pairs
);
  for (genvar i = 0; i <= SEARCH; i++) begin : stage
    localparam int SHIFT = 2 << (SEARCH - i);
    logic [WIDTH-1:0] shifted;
    logic [SEARCH-1:0] found;
    if (i == 0) begin : first
      assign shifted = x;
      assign found = '0;
    end else begin : later
      logic is_clear;
      assign is_clear = stage[i-1].shifted[WIDTH-1-:SHIFT] == '0;
      always_ff @(posedge clk) begin
        if (step) begin
          shifted <= is_clear ? stage[i-1].shifted << SHIFT : stage[i-1].shifted;
          found <= SEARCH'({stage[i-1].found, is_clear});
        end
      end
    end
  end

  curve #(.PIECES(PIECES)) look_up (
      .clk, .step, .x(16'(stage[SEARCH].shifted >> (WIDTH - 16))), .y(factor)
  );
  delay #(.WIDTH(SEARCH), .STAGES(3)) wait_for_it (.clk, .step, .in(stage[SEARCH].found), .out(pairs));
endmodule
