// The number formats of the streams. src/dataflow/arithmetic.h defines the same arithmetic.
package numbers;
  // verilator lint_off UNUSEDPARAM
  // Fixed point, with FRACTION bits after the point. It wraps.
  localparam int VALUE = 40;
  localparam int FRACTION = 18;

  // 32 signed bytes, and above them the power of two that they share.
  localparam int BLOCK = 32 * 8 + 6;

  // For queries, keys and values: a signed 14-bit mantissa, and above it a power of 16.
  localparam int SHORT = 16;

  // Of a selector: the number of an entry or a passage, and what `dispatch` and `tiers` put above
  // their data.
  localparam int INDEX = 25;
  localparam int NOTE = 3 + 16 + 3 * INDEX;
  localparam int ORDER = NOTE + 1 + 2 * INDEX;
  // verilator lint_on UNUSEDPARAM

  // With 14 bits after the point.
  function automatic logic signed [25:0] widened(input logic [SHORT-1:0] code);
    widened = 26'($signed(code[13:0])) <<< {code[15:14], 2'b00};
  endfunction

  // The width of a counter from 0 to count - 1.
  function automatic int bits_for(input int count);
    bits_for = count > 1 ? $clog2(count) : 1;
  endfunction
endpackage
