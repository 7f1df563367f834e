// A number that orders as sum * scale does, exactly, after 3 + log2(BITS) steps. The scale is the
// upper half of a positive, normal float. No key is zero.
module float_key #(
    parameter int SUM = 24,
    localparam int BITS = SUM + 7,
    localparam int SHIFTS = $clog2(BITS)
) (
    input logic clk,
    input logic step,
    input logic signed [SUM-1:0] sum,
    input logic [14:0] scale,
    output logic [SUM+15:0] key
);
  logic [SUM-2:0] magnitude;
  logic [14:0] held;
  logic is_negative;

  delay #(.STAGES(SHIFTS + 2)) sign (.clk, .step, .in(sum[SUM-1]), .out(is_negative));

  for (genvar s = 0; s <= SHIFTS; s++) begin : stage
    logic [BITS-1:0] digits;
    logic [8:0] exponent;
    if (s == 0) begin : product
      always_ff @(posedge clk) begin
        if (step) begin
          digits <= BITS'(magnitude) * BITS'({1'b1, held[6:0]});
          exponent <= 9'(held[14:7]) + 9'd64;
        end
      end
    end else begin : shift
      localparam int BY = 1 << (SHIFTS - s);
      logic has_room;
      assign has_room = stage[s-1].digits[BITS-1-:BY] == '0;
      always_ff @(posedge clk) begin
        if (step) begin
          digits <= has_room ? stage[s-1].digits << BY : stage[s-1].digits;
          exponent <= stage[s-1].exponent - (has_room ? 9'(BY) : '0);
        end
      end
    end
  end

  logic [BITS+7:0] size;
  assign size = {stage[SHIFTS].digits[BITS-1] ? stage[SHIFTS].exponent : 9'd0, stage[SHIFTS].digits[BITS-2:0]};

  always_ff @(posedge clk) begin
    if (step) begin
      magnitude <= (SUM - 1)'(sum[SUM-1] ? -sum : sum);
      held <= scale;
      key <= is_negative ? {1'b0, ~size} : {1'b1, size};
    end
  end
endmodule
