// Scores LANES entries at a time, of WORDS tokens each. Before every 16 comes a token with their
// steps. A special order loads the queries from lane 0: each one's tokens, and then its weight.
// A candidate is a key above the inverted index, or zero; the top bit marks the end of a search.
module score_entries #(
    parameter int LANES = 1,
    parameter int WORDS = 2,
    parameter int VECTORS = 2,
    parameter int SIGNED = 1,
    parameter int RECTIFIES = 0,
    parameter STYLE = "distributed",
    localparam int INDEX = numbers::INDEX,
    localparam int NOTE = numbers::NOTE,
    localparam int LEVELS = $clog2(VECTORS),
    localparam int DOT = 21 + $clog2(WORDS),
    localparam int SUM = RECTIFIES != 0 ? DOT + 8 + LEVELS : DOT,
    localparam int CANDIDATE = SUM + 16 + INDEX
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    // verilator lint_off UNUSEDSIGNAL
    input logic [NOTE+LANES*256-1:0] in_data,
    // verilator lint_on UNUSEDSIGNAL
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*CANDIDATE:0] out_data
);
  localparam int PAIRS = (VECTORS + 1) / 2;
  localparam int SUMMED = 10 + LEVELS;
  localparam int KEYED = SUMMED + 3 + $clog2(SUM + 7);
  localparam int WORD = numbers::bits_for(WORDS);
  localparam int VECTOR = numbers::bits_for(VECTORS);

  logic [INDEX-1:0] from, to, first, index, late_from, late_to, late_index;
  logic [PAIRS*512-1:0] queries;
  logic [VECTORS*8-1:0] weights;
  logic [WORD-1:0] word;
  // verilator lint_off UNUSEDSIGNAL
  logic [numbers::bits_for(WORDS+1)-1:0] query_word;
  // verilator lint_on UNUSEDSIGNAL
  logic [VECTOR-1:0] vector, late_vector;
  logic [7:0] late_weight;
  logic [4:0] entries;
  logic step, ends, is_special, is_first, loads, has_steps, has_codes, ends_entry, is_weight;
  logic adds, restarts, sets_weight, late_ends, marks;

  assign {ends, is_special, is_first} = in_data[LANES*256+NOTE-3+:3];
  assign {to, from, first} = in_data[LANES*256+:3*INDEX];
  assign loads = in_valid && is_special;
  assign has_steps = in_valid && !is_special && !ends && (is_first || entries[4]);
  assign has_codes = in_valid && !is_special && !ends && !has_steps;
  assign out_data[LANES*CANDIDATE] = marks;

  pipeline #(.STAGES(KEYED + 1)) flow (
      .clk, .rst, .in_valid, .in_ready, .emits(ends || (has_codes && ends_entry)), .out_valid, .out_ready, .step
  );
  counter #(.COUNT(WORDS)) words (.clk, .rst, .next(step && has_codes), .value(word), .last(ends_entry));
  counter #(.COUNT(WORDS + 1)) query_words (.clk, .rst, .next(step && loads), .value(query_word), .last(is_weight));
  counter #(.COUNT(VECTORS)) vectors (.clk, .rst, .next(step && loads && is_weight), .value(vector), .last());
  delay #(.WIDTH(2), .STAGES(8)) flags (.clk, .step, .in({has_codes, word == '0}), .out({adds, restarts}));
  // The last search's entries may still need their weights.
  delay #(.WIDTH(9 + VECTOR), .STAGES(9)) weighing (
      .clk, .step, .in({loads && is_weight, vector, in_data[7:0]}), .out({sets_weight, late_vector, late_weight})
  );
  delay #(.WIDTH(1 + 3 * INDEX), .STAGES(KEYED)) ranges (
      .clk, .step, .in({ends, from, to, index}), .out({late_ends, late_from, late_to, late_index})
  );

  always_ff @(posedge clk) begin
    if (step && has_steps) begin
      entries <= '0;
      if (is_first) index <= first;
    end else if (step && has_codes && ends_entry) begin
      entries <= entries + 1'b1;
      index <= index + INDEX'(LANES);
    end
    if (step) marks <= late_ends;
  end

  for (genvar v = 0; v < 2 * PAIRS; v++) begin : query
    if (v >= VECTORS) begin : absent
      assign queries[256*v+:256] = '0;
    end else begin : present
      ram #(.WIDTH(256), .DEPTH(1 << WORD), .STYLE(STYLE)) store (
          .clk, .write(step && loads && !is_weight && vector == VECTOR'(v)), .write_address(query_word[WORD-1:0]),
          .write_data(in_data[255:0] ^ {32{SIGNED != 0 ? 8'h80 : 8'h00}}),
          .read(step && has_codes), .read_address(word), .read_data(queries[256*v+:256])
      );
      always_ff @(posedge clk) if (step && sets_weight && late_vector == VECTOR'(v)) weights[8*v+:8] <= late_weight;
    end
  end

  for (genvar l = 0; l < LANES; l++) begin : lane
    logic [255:0] codes, steps;
    logic [14:0] scale;
    logic [SUM-1:0] sum;
    logic [SUM+15:0] key;
    logic [INDEX-1:0] own;
    logic [CANDIDATE-1:0] candidate;

    entry_sum #(.VECTORS(VECTORS), .DOT(DOT), .SIGNED(SIGNED), .RECTIFIES(RECTIFIES)) products (
        .clk, .step, .codes, .queries, .adds, .restarts, .weights, .sum
    );
    delay #(.WIDTH(15), .STAGES(SUMMED)) beside (.clk, .step, .in(steps[14:0]), .out(scale));
    float_key #(.SUM(SUM)) ordered (.clk, .step, .sum, .scale, .key);

    assign own = late_index | INDEX'(l);
    assign out_data[l*CANDIDATE+:CANDIDATE] = candidate;
    always_ff @(posedge clk) begin
      if (step) codes <= in_data[256*l+:256];
      if (step && has_steps) steps <= in_data[256*l+:256];
      else if (step && has_codes && ends_entry) steps <= steps >> 16;
      if (step) candidate <= own >= late_from && own < late_to ? {key, ~own} : '0;
    end
  end
endmodule
