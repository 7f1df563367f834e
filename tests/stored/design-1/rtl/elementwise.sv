// shorten(activate(x + a) * b + c), of which the parameters choose the steps. The operands follow
// x in the inputs.
module elementwise #(
    parameter int LANES = 1,
    parameter int ADDS_FIRST = 1,
    parameter int ACTIVATES = 1,
    parameter int MULTIPLIES = 1,
    parameter int ADDS_LAST = 1,
    parameter int SHORTENS = 1,
    // verilator lint_off UNUSEDPARAM
    parameter logic [128*32-1:0] PIECES = '0,
    // verilator lint_on UNUSEDPARAM
    localparam int VALUE = numbers::VALUE,
    localparam int INPUTS = 1 + ADDS_FIRST + MULTIPLIES + ADDS_LAST,
    localparam int OUT = SHORTENS != 0 ? numbers::SHORT : VALUE
) (
    input logic clk,
    input logic rst,
    input logic [INPUTS-1:0] in_valid,
    output logic [INPUTS-1:0] in_ready,
    input logic [INPUTS*LANES*VALUE-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [LANES*OUT-1:0] out_data
);
  localparam int ACTIVATED = ADDS_FIRST + 6 * ACTIVATES;
  localparam int MULTIPLIED = ACTIVATED + MULTIPLIES;

  logic moves, step;
  assign in_ready = {INPUTS{&in_valid && moves}};

  pipeline #(.STAGES(MULTIPLIED + ADDS_LAST + 2 * SHORTENS)) stages (
      .clk, .rst, .in_valid(&in_valid), .in_ready(moves), .emits(1'b1), .out_valid, .out_ready, .step
  );

  for (genvar l = 0; l < LANES; l++) begin : lane
    logic signed [VALUE-1:0] x, added, activated, multiplied, result;
    assign x = in_data[l*VALUE+:VALUE];

    if (ADDS_FIRST != 0) begin : first_sum
      always_ff @(posedge clk) if (step) added <= x + in_data[(LANES+l)*VALUE+:VALUE];
    end else begin : no_first_sum
      assign added = x;
    end

    if (ACTIVATES != 0) begin : activation
      activate #(.PIECES(PIECES)) apply (.clk, .step, .x(added), .y(activated));
    end else begin : no_activation
      assign activated = added;
    end

    if (MULTIPLIES != 0) begin : product
      localparam int WIDE = VALUE + numbers::FRACTION;
      logic signed [VALUE-1:0] factor;
      delay #(.WIDTH(VALUE), .STAGES(ACTIVATED)) operand (
          .clk, .step, .in(in_data[((1+ADDS_FIRST)*LANES+l)*VALUE+:VALUE]), .out(factor)
      );
      always_ff @(posedge clk) begin
        if (step) multiplied <= VALUE'((WIDE'(activated) * WIDE'(factor)) >> numbers::FRACTION);
      end
    end else begin : no_product
      assign multiplied = activated;
    end

    if (ADDS_LAST != 0) begin : last_sum
      logic signed [VALUE-1:0] term;
      delay #(.WIDTH(VALUE), .STAGES(MULTIPLIED)) operand (
          .clk, .step, .in(in_data[((INPUTS-1)*LANES+l)*VALUE+:VALUE]), .out(term)
      );
      always_ff @(posedge clk) if (step) result <= multiplied + term;
    end else begin : no_last_sum
      assign result = multiplied;
    end

    if (SHORTENS != 0) begin : shortening
      shorten apply (.clk, .step, .x(result), .y(out_data[l*OUT+:OUT]));
    end else begin : no_shortening
      assign out_data[l*OUT+:OUT] = result;
    end
  end
endmodule
