// Goes through a launch's rows, layer by layer. It is open while fewer than `allowed` are behind it.
module walk (
    input logic clk,
    input logic rst,
    input logic start,
    input logic [8:0] layers,
    input logic [5:0] rows,
    input logic [15:0] first_row,
    input logic [13:0] allowed,
    input logic next,
    output logic is_open,
    output logic [7:0] layer,
    output logic [15:0] row,
    output logic ends_layer
);
  logic [13:0] behind;
  logic [5:0] rows_left;
  logic is_active;

  assign is_open = is_active && behind < allowed;
  assign ends_layer = rows_left == 1;

  always_ff @(posedge clk) begin
    if (rst) is_active <= 1'b0;
    else if (start) is_active <= rows != '0;
    else if (next && ends_layer) is_active <= layer + 9'd1 != layers;

    if (start) begin
      behind <= '0;
      layer <= '0;
    end else if (next) begin
      behind <= behind + 1'b1;
      if (ends_layer) layer <= layer + 1'b1;
    end

    if (start || (next && ends_layer)) begin
      row <= first_row;
      rows_left <= rows;
    end else if (next) begin
      row <= row + 1'b1;
      rows_left <= rows_left - 1'b1;
    end
  end
endmodule
