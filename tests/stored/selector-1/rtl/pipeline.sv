// The handshake of STAGES stages that all move on `step`. A token that only adds to a sum does not
// emit: those behind it push it along.
module pipeline #(
    parameter int STAGES = 1
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic emits,
    output logic out_valid,
    input logic out_ready,
    output logic step
);
  logic [STAGES-1:0] valid;

  assign out_valid = valid[STAGES-1];
  assign in_ready = !out_valid || out_ready;
  assign step = in_ready && (in_valid || valid != '0);

  always_ff @(posedge clk) begin
    if (rst) valid <= '0;
    else if (step) valid <= STAGES'({valid, in_valid && emits});
  end
endmodule
