// One of COUNT choices.
module pick #(
    parameter int WIDTH = 8,
    parameter int COUNT = 2,
    localparam int BITS = numbers::bits_for(COUNT)
) (
    input logic [COUNT*WIDTH-1:0] choices,
    input logic [BITS-1:0] index,
    output logic [WIDTH-1:0] chosen
);
  // Synthesis makes a barrel shifter of a variable part-select, at several times the size.
  (* mem2reg *) logic [WIDTH-1:0] options[1<<BITS];
  for (genvar i = 0; i < 1 << BITS; i++) begin : option
    assign options[i] = choices[(i<COUNT?i : COUNT-1)*WIDTH+:WIDTH];
  end
  assign chosen = options[index];
endmodule
