// Carries a value beside STAGES stages of a pipeline.
module delay #(
    parameter int WIDTH = 1,
    parameter int STAGES = 1
) (
    // verilator lint_off UNUSEDSIGNAL
    input logic clk,
    input logic step,
    // verilator lint_on UNUSEDSIGNAL
    input logic [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  for (genvar i = 0; i <= STAGES; i++) begin : stage
    logic [WIDTH-1:0] held;
    if (i == 0) begin : first
      assign held = in;
    end else begin : later
      always_ff @(posedge clk) if (step) held <= stage[i-1].held;
    end
  end
  assign out = stage[STAGES].held;
endmodule
