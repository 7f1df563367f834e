// Keeps each run of tokens until its summary is known, and then gives both. DEPTH is at least the
// longest run.
module hold #(
    parameter int WIDTH = 8,
    parameter int SUMMARY = 8,
    parameter int DEPTH = 32,
    parameter STYLE = "distributed"
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    input logic in_last,
    input logic summary_valid,
    output logic summary_ready,
    input logic [SUMMARY-1:0] summary_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data,
    output logic out_last,
    output logic [SUMMARY-1:0] out_summary
);
  logic has_token, has_summary;
  assign out_valid = has_token && has_summary;

  fifo #(.WIDTH(WIDTH + 1), .DEPTH(DEPTH), .STYLE(STYLE)) tokens (
      .clk, .rst, .in_valid, .in_ready, .in_data({in_last, in_data}),
      .out_valid(has_token), .out_ready(out_valid && out_ready), .out_data({out_last, out_data})
  );
  fifo #(.WIDTH(SUMMARY), .DEPTH(2)) summaries (
      .clk, .rst, .in_valid(summary_valid), .in_ready(summary_ready), .in_data(summary_data),
      .out_valid(has_summary), .out_ready(out_valid && out_ready && out_last), .out_data(out_summary)
  );
endmodule
