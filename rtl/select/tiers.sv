// Gives an order's tokens, 256 bits for each of LANES, from on-chip memory or as they arrive from the
// channels. The chip holds the first DEPTH addresses, and an order that `keeps` fills it on the way.
module tiers #(
    parameter int LANES = 1,
    parameter int PARTS = 1,
    parameter int DEPTH = 512,
    parameter STYLE = "block",
    localparam int PORT = 256 / PARTS,
    localparam int INDEX = numbers::INDEX,
    localparam int NOTE = numbers::NOTE
) (
    input logic clk,
    input logic rst,
    input logic orders_valid,
    output logic orders_ready,
    input logic [numbers::ORDER-1:0] orders_data,
    input logic in_valid,
    output logic in_ready,
    input logic [LANES*PORT-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [NOTE+LANES*256-1:0] out_data
);
  localparam int ADDRESS = numbers::bits_for(DEPTH);

  logic [LANES*256-1:0] whole;
  logic [NOTE-4:0] details;
  logic [NOTE-1:0] note;
  // verilator lint_off UNUSEDSIGNAL
  logic [INDEX-1:0] address;
  // verilator lint_on UNUSEDSIGNAL
  logic [INDEX-1:0] words, done;
  logic [ADDRESS-1:0] at;
  logic ends, is_special, keeps, is_inside, was_inside, has_whole, has_room, moves, is_last;

  assign {ends, is_special, keeps, is_inside, details, words, address} = orders_data;
  assign has_room = !out_valid || out_ready;
  assign moves = orders_valid && has_room && (is_inside || has_whole);
  assign is_last = done + 1'b1 == words;
  assign orders_ready = moves && is_last;
  assign at = address[ADDRESS-1:0] + done[ADDRESS-1:0];
  assign out_data[LANES*256+:NOTE] = note;

  if (PARTS == 1) begin : wide
    assign {has_whole, in_ready, whole} = {in_valid, moves && !is_inside, in_data};
  end else begin : narrow
    gather #(.WIDTH(LANES * PORT), .PARTS(PARTS)) parts (
        .clk, .rst, .in_valid, .in_ready, .in_data,
        .out_valid(has_whole), .out_ready(moves && !is_inside), .out_data(whole)
    );
  end

  always_ff @(posedge clk) begin
    if (moves) {note, was_inside} <= {ends, is_special, done == '0, details, is_inside};
    if (rst || orders_ready) done <= '0;
    else if (moves) done <= done + 1'b1;
    if (rst) out_valid <= 1'b0;
    else if (has_room) out_valid <= moves;
  end

  for (genvar l = 0; l < LANES; l++) begin : lane
    logic [255:0] arriving, arrived, stored;
    for (genvar p = 0; p < PARTS; p++) begin : part
      assign arriving[p*PORT+:PORT] = whole[(p*LANES+l)*PORT+:PORT];
    end
    ram #(.WIDTH(256), .DEPTH(DEPTH), .STYLE(STYLE)) chip (
        .clk, .write(moves && keeps), .write_address(at), .write_data(arriving),
        .read(moves && is_inside), .read_address(at), .read_data(stored)
    );
    always_ff @(posedge clk) if (moves) arrived <= arriving;
    assign out_data[256*l+:256] = was_inside ? stored : arrived;
  end
endmodule
