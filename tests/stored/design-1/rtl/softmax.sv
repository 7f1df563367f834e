// 2^(score - the run's greatest) for HEADS heads at once, with 16 bits after the point. Dividing by
// the sum is left to `mix`. PIECES has 2^-x from 0 to 1.
module softmax #(
    parameter int HEADS = 1,
    parameter logic [128*32-1:0] PIECES = '0,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed"
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [HEADS*40-1:0] in_data,
    input logic in_last,
    output logic out_valid,
    input logic out_ready,
    output logic [HEADS*17-1:0] out_data,
    output logic out_last
);
  logic [HEADS*40-1:0] running_tops, tops, held;
  logic has_room, measures, takes, first, summary_valid, summary_ready;
  logic held_valid, held_ready, held_last, step;

  assign in_ready = has_room && measures;
  assign takes = in_valid && in_ready;

  always_ff @(posedge clk) begin
    if (rst) first <= 1'b1;
    else if (takes) first <= in_last;
  end

  pipeline #(.STAGES(1)) measuring (
      .clk, .rst, .in_valid(in_valid && has_room), .in_ready(measures), .emits(in_last),
      .out_valid(summary_valid), .out_ready(summary_ready), .step()
  );
  hold #(.WIDTH(HEADS * 40), .SUMMARY(HEADS * 40), .DEPTH(DEPTH), .STYLE(STYLE)) run (
      .clk, .rst, .in_valid(in_valid && measures), .in_ready(has_room), .in_data, .in_last,
      .summary_valid, .summary_ready, .summary_data(running_tops), .out_valid(held_valid),
      .out_ready(held_ready), .out_data(held), .out_last(held_last), .out_summary(tops)
  );
  pipeline #(.STAGES(5)) applying (
      .clk, .rst, .in_valid(held_valid), .in_ready(held_ready), .emits(1'b1), .out_valid, .out_ready, .step
  );
  delay #(.WIDTH(1), .STAGES(5)) last_wait (.clk, .step, .in(held_last), .out(out_last));

  for (genvar h = 0; h < HEADS; h++) begin : head
    logic signed [39:0] score, top;
    logic [39:0] below;
    logic [16:0] power;
    logic [4:0] halvings;

    assign score = in_data[40*h+:40];
    assign running_tops[40*h+:40] = top;

    curve #(.PIECES(PIECES)) look_up (.clk, .step, .x({below[11:0], 4'b0}), .y(power));
    delay #(.WIDTH(5), .STAGES(3)) halvings_wait (
        .clk, .step, .in(below[39:17] != '0 ? 5'd31 : below[16:12]), .out(halvings)
    );

    always_ff @(posedge clk) begin
      if (takes && (first || score > top)) top <= score;
      if (step) begin
        below <= tops[40*h+:40] - held[40*h+:40];
        out_data[17*h+:17] <= power >> halvings;
      end
    end
  end
endmodule
