// Reads the same runs from CHANNELS channels, and makes a token of a word from each. Of every STORED
// bits it keeps the low BITS. It asks only for what its DEPTH has room for, so it never holds up a
// channel.
module reader #(
    parameter int PORT = 128,
    parameter int CHANNELS = 1,
    parameter int STORED = 64,
    parameter int BITS = 40,
    parameter int FIELDS = 2,  // in a channel's word
    parameter int WIDTH = 80,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed"
) (
    input logic clk,
    input logic rst,
    input logic run_valid,
    output logic run_ready,
    input logic [31:0] run_address,
    input logic [31:0] run_words,
    output logic [CHANNELS-1:0] request_valid,
    input logic [CHANNELS-1:0] request_ready,
    output logic [35:0] request_data,
    input logic [CHANNELS-1:0] word_valid,
    // verilator lint_off UNUSEDSIGNAL
    input logic [CHANNELS*PORT-1:0] word_data,
    // verilator lint_on UNUSEDSIGNAL
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data
);
  localparam int KEPT = FIELDS * BITS;
  localparam int ROOM = $clog2(DEPTH) + 1;

  // verilator lint_off UNUSEDSIGNAL
  logic [CHANNELS*KEPT-1:0] token;
  // verilator lint_on UNUSEDSIGNAL
  logic [CHANNELS-1:0] arrived;
  logic [ROOM-1:0] room;
  logic [4:0] words;
  logic issues, gives;

  assign out_valid = &arrived;
  assign out_data = WIDTH'(token);
  assign gives = out_valid && out_ready;

  bursts #(.CHANNELS(CHANNELS)) cut (
      .clk, .rst, .run_valid, .run_ready, .run_address, .run_words, .words,
      .may_issue(room >= 16), .issues, .ends_run(), .request_valid, .request_ready, .request_data
  );

  always_ff @(posedge clk) begin
    if (rst) room <= ROOM'(DEPTH);
    else room <= room + ROOM'(gives) - (issues ? ROOM'(words) : '0);
  end

  for (genvar c = 0; c < CHANNELS; c++) begin : channel
    logic [KEPT-1:0] kept;
    for (genvar f = 0; f < FIELDS; f++) begin : field
      assign kept[f*BITS+:BITS] = word_data[c*PORT+f*STORED+:BITS];
    end
    fifo #(.WIDTH(KEPT), .DEPTH(DEPTH), .STYLE(STYLE)) ahead (
        .clk, .rst, .in_valid(word_valid[c]), .in_ready(), .in_data(kept),
        .out_valid(arrived[c]), .out_ready(gives), .out_data(token[c*KEPT+:KEPT])
    );
  end
endmodule
