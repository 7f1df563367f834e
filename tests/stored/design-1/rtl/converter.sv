// Changes the order of a stream. One nest fills a bank of TOKENS while another empties the other.
module converter #(
    parameter int WIDTH = 8,
    parameter int TOKENS = 2,
    parameter int WRITE_LOOPS = 1,
    parameter logic [32*WRITE_LOOPS-1:0] WRITE_TRIPS = 2,
    parameter logic [32*WRITE_LOOPS-1:0] WRITE_JUMPS = 1,
    parameter int READ_LOOPS = 1,
    parameter logic [32*READ_LOOPS-1:0] READ_TRIPS = 2,
    parameter logic [32*READ_LOOPS-1:0] READ_JUMPS = 1,
    parameter STYLE = "distributed",
    localparam int BITS = numbers::bits_for(TOKENS),
    localparam int ADDRESS = $clog2(2 * TOKENS)
) (
    input logic clk,
    input logic rst,
    input logic in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data
);
  logic [BITS-1:0] write_at, read_at;
  logic write, read, fills, empties, write_bank, read_bank;
  logic [1:0] full;

  assign in_ready = !full[write_bank];
  assign write = in_valid && in_ready;
  assign read = full[read_bank] && (!out_valid || out_ready);

  nest #(.LOOPS(WRITE_LOOPS), .TRIPS(WRITE_TRIPS), .JUMPS(WRITE_JUMPS), .BITS(BITS)) writing (
      .clk, .rst, .next(write), .address(write_at), .last(fills)
  );
  nest #(.LOOPS(READ_LOOPS), .TRIPS(READ_TRIPS), .JUMPS(READ_JUMPS), .BITS(BITS)) reading (
      .clk, .rst, .next(read), .address(read_at), .last(empties)
  );
  ram #(.WIDTH(WIDTH), .DEPTH(2 * TOKENS), .STYLE(STYLE)) banks (
      .clk, .write, .write_address(ADDRESS'({write_at, write_bank})), .write_data(in_data),
      .read, .read_address(ADDRESS'({read_at, read_bank})), .read_data(out_data)
  );

  always_ff @(posedge clk) begin
    if (rst) begin
      full <= '0;
      {write_bank, read_bank, out_valid} <= '0;
    end else begin
      if (write && fills) begin
        full[write_bank] <= 1'b1;
        write_bank <= !write_bank;
      end
      if (read && empties) begin
        full[read_bank] <= 1'b0;
        read_bank <= !read_bank;
      end
      out_valid <= read || (out_valid && !out_ready);
    end
  end
endmodule
