// Writes tokens as `reader` reads them. One burst fills while another leaves, and a burst is offered
// only when it is whole, so it never holds up a channel. `finished` counts the rows in memory.
module writer #(
    parameter int PORT = 128,
    parameter int CHANNELS = 1,
    parameter int STORED = 64,
    parameter int BITS = 40,
    parameter int FIELDS = 2,
    parameter int WIDTH = 80,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed"
) (
    input logic clk,
    input logic rst,
    input logic start,
    output logic [13:0] finished,
    input logic run_valid,
    output logic run_ready,
    input logic [31:0] run_address,
    input logic [31:0] run_words,
    input logic run_ends_row,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic [CHANNELS-1:0] request_valid,
    input logic [CHANNELS-1:0] request_ready,
    output logic [35:0] request_data,
    output logic [CHANNELS-1:0] word_valid,
    input logic [CHANNELS-1:0] word_ready,
    output logic [CHANNELS*PORT-1:0] word_data,
    input logic [CHANNELS-1:0] answered
);
  localparam int KEPT = FIELDS * BITS;
  localparam int WAITING = $clog2(DEPTH) + 1;

  logic [CHANNELS*KEPT-1:0] token;
  logic [CHANNELS-1:0] has_room, is_quiet, is_crowded;
  logic [WAITING-1:0] waiting;
  logic [4:0] words;
  logic takes, issues, ends_run, ends_row, settles;

  assign token = (CHANNELS * KEPT)'(in_data);
  assign in_ready = &has_room;
  assign takes = in_valid && in_ready;

  bursts #(.CHANNELS(CHANNELS)) cut (
      .clk, .rst, .run_valid, .run_ready, .run_address, .run_words, .words,
      .may_issue(waiting >= WAITING'(words) && !settles && is_crowded == '0), .issues, .ends_run,
      .request_valid, .request_ready, .request_data
  );

  always_ff @(posedge clk) begin
    if (run_ready) ends_row <= run_ends_row;

    if (rst) waiting <= '0;
    else waiting <= waiting + WAITING'(takes) - (issues ? WAITING'(words) : '0);

    if (rst) settles <= 1'b0;
    else settles <= settles ? !(&is_quiet) : issues && ends_run && ends_row;

    if (rst || start) finished <= '0;
    else if (settles && &is_quiet) finished <= finished + 1'b1;
  end

  for (genvar c = 0; c < CHANNELS; c++) begin : channel
    logic [KEPT-1:0] kept;
    logic [5:0] unanswered;

    assign is_quiet[c] = unanswered == '0;
    assign is_crowded[c] = unanswered[5];
    always_ff @(posedge clk) begin
      if (rst) unanswered <= '0;
      else if (issues != answered[c]) unanswered <= unanswered + {{5{answered[c]}}, 1'b1};
    end

    fifo #(.WIDTH(KEPT), .DEPTH(DEPTH), .STYLE(STYLE)) behind (
        .clk, .rst, .in_valid(takes), .in_ready(has_room[c]), .in_data(token[c*KEPT+:KEPT]),
        .out_valid(word_valid[c]), .out_ready(word_ready[c]), .out_data(kept)
    );
    for (genvar f = 0; f < PORT / STORED; f++) begin : field
      assign word_data[c*PORT+f*STORED+:STORED] = STORED'(BITS'(kept >> (f * BITS)));
    end
  end
endmodule
