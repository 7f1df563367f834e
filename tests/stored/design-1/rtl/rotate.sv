// RoPE. Tokens alternate between the two halves of a head, and each two take one token of turns.
// A turn is a sine above a cosine, with 14 of their 16 bits after the point.
module rotate #(
    parameter int LANES = 1,
    localparam int VALUE = numbers::VALUE
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [LANES*VALUE-1:0] in_data,
    input logic turns_valid,
    output logic turns_ready,
    input logic [LANES*32-1:0] turns_data,
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*VALUE-1:0] out_data
);
  logic [2*LANES*VALUE-1:0] halves, turned;
  logic has_halves, moves, step, turned_valid, turned_ready;

  assign turns_ready = has_halves && moves;

  gather #(.WIDTH(LANES * VALUE), .PARTS(2)) both (
      .clk, .rst, .in_valid, .in_ready, .in_data,
      .out_valid(has_halves), .out_ready(turns_valid && moves), .out_data(halves)
  );
  pipeline #(.STAGES(2)) stages (
      .clk, .rst, .in_valid(has_halves && turns_valid), .in_ready(moves), .emits(1'b1),
      .out_valid(turned_valid), .out_ready(turned_ready), .step
  );
  scatter #(.WIDTH(LANES * VALUE), .PARTS(2)) each (
      .clk, .rst, .in_valid(turned_valid), .in_ready(turned_ready), .in_data(turned),
      .out_valid, .out_ready, .out_data
  );

  for (genvar l = 0; l < LANES; l++) begin : lane
    logic signed [VALUE-1:0] a, b;
    logic signed [15:0] cosine, sine;
    logic signed [VALUE+13:0] a_cosine, a_sine, b_cosine, b_sine;
    assign a = halves[l*VALUE+:VALUE];
    assign b = halves[(LANES+l)*VALUE+:VALUE];
    assign {sine, cosine} = turns_data[32*l+:32];

    always_ff @(posedge clk) begin
      if (step) begin
        a_cosine <= a * cosine;
        a_sine <= a * sine;
        b_cosine <= b * cosine;
        b_sine <= b * sine;
        turned[l*VALUE+:VALUE] <= VALUE'((a_cosine - b_sine) >> 14);
        turned[(LANES+l)*VALUE+:VALUE] <= VALUE'((b_cosine + a_sine) >> 14);
      end
    end
  end
endmodule
