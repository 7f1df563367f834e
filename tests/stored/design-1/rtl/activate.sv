// x * gate(x) after 6 steps, where gate(-x) = 1 - gate(x). PIECES has the gate from 0 to 16.
module activate #(
    parameter logic [128*32-1:0] PIECES = '0,
    localparam int VALUE = numbers::VALUE
) (
    input logic clk,
    input logic step,
    input logic signed [VALUE-1:0] x,
    output logic [VALUE-1:0] y
);
  logic [VALUE-1:0] size;
  logic signed [VALUE-1:0] late_x, last_x;
  logic [15:0] place;
  logic [16:0] positive_gate, gate;

  assign size = (x < 0 ? ~x : x) >> (numbers::FRACTION - 12);

  curve #(.PIECES(PIECES)) look_up (.clk, .step, .x(place), .y(positive_gate));
  delay #(.WIDTH(VALUE), .STAGES(4)) x_wait (.clk, .step, .in(x), .out(late_x));

  always_ff @(posedge clk) begin
    if (step) begin
      place <= size[VALUE-1:16] != '0 ? '1 : size[15:0];
      gate <= late_x < 0 ? 17'h10000 - positive_gate : positive_gate;
      last_x <= late_x;
      y <= VALUE'((56'(last_x) * 56'($signed({1'b0, gate}))) >> 16);
    end
  end
endmodule
