// An entry's products with VECTORS queries, reduced to one number: their greatest, or with RECTIFIES
// the weighted sum of those above zero. A word comes at step 0, its `adds` and `restarts` at 7, the
// weights at 8, and the result is there after 9 + log2(VECTORS). Signed queries come with 128 added.
module entry_sum #(
    parameter int VECTORS = 2,
    parameter int DOT = 22,
    parameter int SIGNED = 1,
    parameter int RECTIFIES = 0,
    localparam int PAIRS = (VECTORS + 1) / 2,
    localparam int LEVELS = $clog2(VECTORS),
    localparam int TERM = RECTIFIES != 0 ? DOT + 8 : DOT,
    localparam int SUM = RECTIFIES != 0 ? TERM + LEVELS : TERM
) (
    input logic clk,
    input logic step,
    input logic [255:0] codes,
    input logic [PAIRS*512-1:0] queries,
    input logic adds,
    input logic restarts,
    // verilator lint_off UNUSEDSIGNAL
    input logic [VECTORS*8-1:0] weights,
    // verilator lint_on UNUSEDSIGNAL
    output logic signed [SUM-1:0] sum
);
  logic signed [12:0] code_sum, excess;
  logic [12:0] offset;
  // verilator lint_off UNUSEDSIGNAL
  logic [PAIRS*42-1:0] dots;
  // verilator lint_on UNUSEDSIGNAL
  logic [(TERM<<LEVELS)-1:0] terms;

  assign offset = SIGNED != 0 ? code_sum : '0;
  adder_tree #(.COUNT(32), .WIDTH(8)) all (.clk, .step, .terms(codes), .total(code_sum));
  delay #(.WIDTH(13), .STAGES(2)) beside (.clk, .step, .in(offset), .out(excess));

  for (genvar p = 0; p < PAIRS; p++) begin : pair
    dot_pair #(.BITS(8)) two (
        .clk, .step, .weights(queries[512*p+:512]), .codes, .low_dot(dots[42*p+:21]), .high_dot(dots[42*p+21+:21])
    );
  end

  for (genvar v = 0; v < 1 << LEVELS; v++) begin : vector
    if (v >= VECTORS) begin : absent
      assign terms[TERM*v+:TERM] = RECTIFIES != 0 ? '0 : {1'b1, (TERM - 1)'(0)};
    end else begin : present
      logic signed [DOT-1:0] total;
      logic signed [TERM-1:0] term;
      always_ff @(posedge clk) begin
        if (step && adds)
          total <= (restarts ? '0 : total) + DOT'($signed(dots[21*v+:21])) - (DOT'(excess) << 7);
        if (step && RECTIFIES == 0) term <= TERM'(total);
        else if (step) term <= total[DOT-1] ? $signed(TERM'(0)) : TERM'(total) * TERM'($signed(weights[8*v+:8]));
      end
      assign terms[TERM*v+:TERM] = term;
    end
  end

  if (RECTIFIES != 0) begin : added
    adder_tree #(.COUNT(1 << LEVELS), .WIDTH(TERM)) tree (.clk, .step, .terms, .total(sum));
  end else begin : greatest
    for (genvar l = 0; l <= LEVELS; l++) begin : level
      for (genvar i = 0; i < 1 << (LEVELS - l); i++) begin : node
        logic signed [TERM-1:0] best;
        if (l == 0) begin : leaf
          assign best = terms[TERM*i+:TERM];
        end else begin : branch
          logic signed [TERM-1:0] left, right;
          assign {left, right} = {level[l-1].node[2*i].best, level[l-1].node[2*i+1].best};
          always_ff @(posedge clk) if (step) best <= left > right ? left : right;
        end
      end
    end
    assign sum = level[LEVELS].node[0].best;
  end
endmodule
