// Adds up values by their weights, and after the last gives each head's sums over the sum of its
// weights, LANES at a time. PIECES has 1 / x from 1 to 4.
module mix #(
    parameter int KV_HEADS = 1,
    parameter int GROUP = 1,
    parameter int DIMS = 2,
    parameter int BEATS = 2,
    parameter int LANES = 1,
    parameter logic [128*32-1:0] PIECES = '0,
    localparam int HEADS = KV_HEADS * GROUP,
    localparam int SHORT = numbers::SHORT
) (
    input logic clk,
    input logic rst,
    input logic weights_valid,
    output logic weights_ready,
    input logic [HEADS*17-1:0] weights_data,
    input logic weights_last,
    input logic values_valid,
    output logic values_ready,
    input logic [KV_HEADS*DIMS*SHORT-1:0] values_data,
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*numbers::VALUE-1:0] out_data
);
  localparam int SUM = 59;
  localparam int KEPT = SUM - 12;
  localparam int SEARCH = 4;
  localparam int BEAT = numbers::bits_for(BEATS);

  logic [BEAT-1:0] beat, multiplied_beat;
  // verilator lint_off UNUSEDSIGNAL
  logic [BEAT-1:0] slot;
  // verilator lint_on UNUSEDSIGNAL
  logic [numbers::bits_for(DIMS/LANES)-1:0] part;
  logic [numbers::bits_for(HEADS)-1:0] draining_head;
  logic is_open, first, takes, drains, moves, gives, step, last_beat, last_part, last_head, ends;
  logic multiplies, adds, multiplies_first, restarts;

  assign values_ready = is_open && weights_valid;
  assign weights_ready = is_open && values_valid && last_beat;
  assign takes = values_valid && values_ready;
  assign drains = !is_open && !multiplies && !adds;
  assign gives = drains && moves;
  assign ends = gives && last_part && last_beat && last_head;

  counter #(.COUNT(DIMS / LANES)) parts (.clk, .rst, .next(gives), .value(part), .last(last_part));
  counter #(.COUNT(BEATS)) beats (
      .clk, .rst, .next(takes || (gives && last_part)), .value(beat), .last(last_beat)
  );
  counter #(.COUNT(HEADS)) heads (
      .clk, .rst, .next(gives && last_part && last_beat), .value(draining_head), .last(last_head)
  );

  always_ff @(posedge clk) begin
    if (rst || ends) {is_open, first} <= 2'b11;
    else if (takes && last_beat) {is_open, first} <= {!weights_last, 1'b0};
    {multiplies, adds} <= rst ? 2'b00 : {takes, multiplies};
    {multiplies_first, restarts} <= {first, multiplies_first};
    {multiplied_beat, slot} <= {beat, multiplied_beat};
  end

  for (genvar i = 0; i < KV_HEADS * DIMS; i++) begin : value
    logic signed [25:0] wide;
    always_ff @(posedge clk) if (takes) wide <= numbers::widened(values_data[i*SHORT+:SHORT]);
  end

  logic [HEADS*34-1:0] totals;
  logic [HEADS*LANES*KEPT-1:0] offered;

  for (genvar h = 0; h < HEADS; h++) begin : head
    logic [16:0] weight;
    logic [DIMS*KEPT-1:0] kept;

    always_ff @(posedge clk) begin
      if (takes) weight <= weights_data[17*h+:17];
      if (takes && last_beat)
        totals[34*h+:34] <= (first ? '0 : totals[34*h+:34]) + 34'(weights_data[17*h+:17]);
    end

    for (genvar d = 0; d < DIMS; d++) begin : dim
      logic signed [42:0] product;
      logic [SUM-1:0] earlier, sum;
      assign sum = (restarts ? '0 : earlier) + SUM'(product);
      assign kept[d*KEPT+:KEPT] = earlier[SUM-1-:KEPT];
      always_ff @(posedge clk) if (multiplies) product <= value[h/GROUP*DIMS+d].wide * $signed({1'b0, weight});

      if (BEATS == 1) begin : one
        always_ff @(posedge clk) if (adds) earlier <= sum;
      end else begin : many
        (* ram_style = "distributed" *) logic [SUM-1:0] sums[BEATS];
        assign earlier = sums[adds ? slot : beat];
        always_ff @(posedge clk) if (adds) sums[slot] <= sum;
      end
    end

    pick #(.WIDTH(LANES * KEPT), .COUNT(DIMS / LANES)) one_part (
        .choices(kept), .index(part), .chosen(offered[h*LANES*KEPT+:LANES*KEPT])
    );
  end

  logic [LANES*KEPT-1:0] sums, late_sums;
  logic [33:0] total;
  logic [16:0] factor;
  logic [SEARCH-1:0] pairs;

  pipeline #(.STAGES(SEARCH + 5)) dividing (
      .clk, .rst, .in_valid(drains), .in_ready(moves), .emits(1'b1), .out_valid, .out_ready, .step
  );
  pick #(.WIDTH(LANES * KEPT), .COUNT(HEADS)) one_head (.choices(offered), .index(draining_head), .chosen(sums));
  pick #(.WIDTH(34), .COUNT(HEADS)) its_total (.choices(totals), .index(draining_head), .chosen(total));
  inverse #(.WIDTH(34), .SEARCH(SEARCH), .PIECES(PIECES)) reciprocal (.clk, .step, .x(total), .factor, .pairs);
  delay #(.WIDTH(LANES * KEPT), .STAGES(SEARCH + 3)) sums_wait (.clk, .step, .in(sums), .out(late_sums));
  rescale #(.LANES(LANES), .WIDTH(KEPT)) divide (
      .clk, .step, .x(late_sums), .factor, .shift(6'd32 - {1'b0, pairs, 1'b0}), .y(out_data)
  );
endmodule
