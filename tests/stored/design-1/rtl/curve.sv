// A function as 128 straight pieces, after 3 steps. A piece is a signed 15-bit rise above a 17-bit
// start.
module curve #(
    parameter logic [128*32-1:0] PIECES = '0
) (
    input logic clk,
    input logic step,
    input logic [15:0] x,
    output logic [16:0] y
);
  (* rom_style = "logic" *) logic [31:0] pieces[128];
  initial for (int i = 0; i < 128; i++) pieces[i] = PIECES[32*i+:32];

  logic [31:0] piece;
  logic [8:0] along;
  logic [16:0] start;
  logic signed [24:0] rise;

  always_ff @(posedge clk) begin
    if (step) begin
      piece <= pieces[x[15:9]];
      along <= x[8:0];
      start <= piece[16:0];
      rise <= $signed(piece[31:17]) * $signed({1'b0, along});
      y <= start + 17'(rise >>> 9);
    end
  end
endmodule
