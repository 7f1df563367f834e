// Cuts runs at every 16th word, so that no burst crosses 4 KiB, and offers each to all CHANNELS.
module bursts #(
    parameter int CHANNELS = 1
) (
    input logic clk,
    input logic rst,
    input logic run_valid,
    output logic run_ready,
    input logic [31:0] run_address,
    input logic [31:0] run_words,
    output logic [4:0] words,
    input logic may_issue,
    output logic issues,
    output logic ends_run,
    output logic [CHANNELS-1:0] request_valid,
    input logic [CHANNELS-1:0] request_ready,
    output logic [35:0] request_data  // the words less one, above the address
);
  logic [31:0] address, left;
  logic [4:0] room;

  assign room = 5'd16 - 5'(address[3:0]);
  assign ends_run = left[31:5] == '0 && left[4:0] <= room;
  assign words = ends_run ? left[4:0] : room;
  assign issues = !run_ready && may_issue && request_valid == '0;

  always_ff @(posedge clk) begin
    if (run_ready) begin
      address <= run_address;
      left <= run_words;
    end else if (issues) begin
      address <= {address[31:4] + 28'd1, 4'd0};
      left <= left - 32'(room);
      request_data <= {4'(words - 1'b1), address};
    end

    if (rst) begin
      run_ready <= 1'b1;
      request_valid <= '0;
    end else begin
      run_ready <= run_ready ? !run_valid : issues && ends_run;
      request_valid <= issues ? '1 : request_valid & ~request_ready;
    end
  end
endmodule
