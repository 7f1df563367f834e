// Keeps the COUNT greatest candidates in order, and takes one a cycle. At the end of a search it
// gives their indices, the least first; a place that stayed empty gives all ones.
module top_k #(
    parameter int COUNT = 8,
    parameter int WIDTH = 64,
    localparam int INDEX = numbers::INDEX
) (
    input logic clk,
    input logic rst,
    output logic [WIDTH-1:0] floor,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [31:0] out_data
);
  logic [WIDTH-1:0] entering;
  logic has_entering, ends, is_last, clears, shifts;

  assign in_ready = !out_valid;
  assign ends = in_valid && in_ready && in_data[WIDTH];
  assign clears = rst || (out_valid && out_ready && is_last);
  assign shifts = out_valid ? out_ready : has_entering;

  counter #(.COUNT(COUNT)) given (.clk, .rst, .next(out_valid && out_ready), .value(), .last(is_last));

  for (genvar i = 0; i < COUNT; i++) begin : place
    logic [WIDTH-1:0] held, next;
    logic is_beaten;
    assign is_beaten = entering > held;
    if (i == 0) begin : first
      assign next = entering;
    end else begin : later
      assign next = place[i-1].is_beaten ? place[i-1].held : entering;
    end
    always_ff @(posedge clk) begin
      if (clears) held <= '0;
      else if (shifts && is_beaten) held <= next;
    end
  end

  assign out_data = {(32 - INDEX)'(0), ~place[COUNT-1].held[INDEX-1:0]};

  always_ff @(posedge clk) begin
    // Candidates that beat all others push the list out at its end.
    if (in_ready) entering <= in_data[WIDTH] ? '1 : in_data[WIDTH-1:0];
    has_entering <= !rst && in_valid && in_ready;
    floor <= rst || ends || out_valid ? '0 : place[COUNT-1].held;
    out_valid <= !clears && (out_valid || ends);
  end
endmodule
