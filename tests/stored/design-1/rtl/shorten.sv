// Rounds a value to the format of the cache, after 2 steps. It saturates at 2,048.
module shorten (
    input logic clk,
    input logic step,
    // verilator lint_off UNUSEDSIGNAL
    input logic signed [numbers::VALUE-1:0] x,
    // verilator lint_on UNUSEDSIGNAL
    output logic [numbers::SHORT-1:0] y
);
  logic [38:17] used;
  logic [14:0] doubled;
  logic [1:0] exponent;

  assign used = x[38:17] ^ {22{x[39]}};

  always_ff @(posedge clk) begin
    if (step) begin
      if (used[38:29] != '0) {exponent, doubled} <= {2'd3, x[39], {14{!x[39]}}};
      else if (used[28:25] != '0) {exponent, doubled} <= {2'd3, x[29:15]};
      else if (used[24:21] != '0) {exponent, doubled} <= {2'd2, x[25:11]};
      else if (used[20:17] != '0) {exponent, doubled} <= {2'd1, x[21:7]};
      else {exponent, doubled} <= {2'd0, x[17:3]};
      y <= {exponent, doubled[14:1] + 14'(doubled[0] && doubled != 15'h3fff)};
    end
  end
endmodule
