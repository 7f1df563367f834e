// Takes the queries of KV_HEADS * GROUP heads, and then scores `span` keys against them. A head
// comes as BEATS tokens of DIMS. Scores are powers of two, with 12 bits after the point.
module scores #(
    parameter int KV_HEADS = 1,
    parameter int GROUP = 1,
    parameter int DIMS = 2,
    parameter int BEATS = 2,
    parameter int SCALE = 11819,
    localparam int HEADS = KV_HEADS * GROUP,
    localparam int SHORT = numbers::SHORT
) (
    input logic clk,
    input logic rst,
    input logic [16:0] span,
    output logic ends,
    input logic queries_valid,
    output logic queries_ready,
    input logic [DIMS*SHORT-1:0] queries_data,
    input logic keys_valid,
    output logic keys_ready,
    input logic [KV_HEADS*DIMS*SHORT-1:0] keys_data,
    output logic out_valid,
    input logic out_ready,
    output logic [HEADS*40-1:0] out_data,
    output logic out_last
);
  localparam int STAGES = $clog2(DIMS) + 5;

  logic [numbers::bits_for(BEATS)-1:0] beat;
  logic [numbers::bits_for(HEADS)-1:0] loading_head;
  logic [16:0] seen;
  logic loads, scores_keys, moves, step, last_beat, last_head, last_key, live, first;

  assign loads = queries_valid && queries_ready;
  assign keys_ready = !queries_ready && moves;
  assign scores_keys = keys_valid && keys_ready;
  assign last_key = seen == span;
  assign ends = scores_keys && last_beat && last_key;

  counter #(.COUNT(BEATS)) beats (.clk, .rst, .next(loads || scores_keys), .value(beat), .last(last_beat));
  counter #(.COUNT(HEADS)) heads (.clk, .rst, .next(loads && last_beat), .value(loading_head), .last(last_head));
  pipeline #(.STAGES(STAGES)) stages (
      .clk, .rst, .in_valid(keys_valid && !queries_ready), .in_ready(moves), .emits(last_beat),
      .out_valid, .out_ready, .step
  );
  delay #(.WIDTH(2), .STAGES(3)) flags (.clk, .step, .in({scores_keys, beat == '0}), .out({live, first}));
  delay #(.WIDTH(1), .STAGES(STAGES)) last_wait (.clk, .step, .in(last_key), .out(out_last));

  always_ff @(posedge clk) begin
    if (rst || ends) begin
      queries_ready <= 1'b1;
      seen <= 1;
    end else begin
      if (loads && last_beat && last_head) queries_ready <= 1'b0;
      if (scores_keys && last_beat) seen <= seen + 1'b1;
    end
  end

  for (genvar i = 0; i < KV_HEADS * DIMS; i++) begin : key
    logic signed [25:0] wide;
    always_ff @(posedge clk) if (step) wide <= numbers::widened(keys_data[i*SHORT+:SHORT]);
  end

  for (genvar h = 0; h < HEADS; h++) begin : head
    logic [DIMS*SHORT-1:0] query;
    logic [DIMS*40-1:0] terms;
    logic signed [47:0] total;

    ram #(.WIDTH(DIMS * SHORT), .DEPTH(BEATS > 1 ? BEATS : 2)) store (
        .clk, .write(loads && loading_head == h), .write_address(beat), .write_data(queries_data),
        .read(step), .read_address(beat), .read_data(query)
    );

    for (genvar d = 0; d < DIMS; d++) begin : dim
      logic signed [39:0] product;
      logic [1:0] exponent;
      always_ff @(posedge clk) begin
        if (step) begin
          product <= key[h/GROUP*DIMS+d].wide * $signed(query[d*SHORT+:14]);
          exponent <= query[d*SHORT+14+:2];
          terms[40*d+:40] <= product >>> {~exponent, 2'b00};
        end
      end
    end

    running_sum #(.COUNT(DIMS), .WIDTH(40), .TOTAL(48)) adding (.clk, .step, .live, .first, .terms, .total);
    always_ff @(posedge clk) if (step) out_data[40*h+:40] <= 40'((60'(total) * 60'(SCALE)) >> 20);
  end
endmodule
