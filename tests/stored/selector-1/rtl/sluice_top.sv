// Written by `sluice compile`, design format 1. `rst` is synchronous and active high.
// verilator lint_off UNUSEDSIGNAL
module sluice_top (
    input logic clk,
    input logic rst,
    input logic s_axi_control_awvalid,
    output logic s_axi_control_awready,
    input logic [20:0] s_axi_control_awaddr,
    input logic s_axi_control_wvalid,
    output logic s_axi_control_wready,
    input logic [31:0] s_axi_control_wdata,
    output logic s_axi_control_bvalid,
    input logic s_axi_control_bready,
    output logic [1:0] s_axi_control_bresp,
    input logic s_axi_control_arvalid,
    output logic s_axi_control_arready,
    input logic [20:0] s_axi_control_araddr,
    output logic s_axi_control_rvalid,
    input logic s_axi_control_rready,
    output logic [31:0] s_axi_control_rdata,
    output logic [1:0] s_axi_control_rresp,
    output logic m_axi_0_arvalid,
    input logic m_axi_0_arready,
    output logic [63:0] m_axi_0_araddr,
    output logic [7:0] m_axi_0_arlen,
    output logic [5:0] m_axi_0_arid,
    output logic [2:0] m_axi_0_arsize,
    output logic [1:0] m_axi_0_arburst,
    input logic m_axi_0_rvalid,
    output logic m_axi_0_rready,
    input logic [5:0] m_axi_0_rid,
    input logic [1:0] m_axi_0_rresp,
    input logic [127:0] m_axi_0_rdata,
    input logic m_axi_0_rlast,
    output logic m_axi_0_awvalid,
    input logic m_axi_0_awready,
    output logic [63:0] m_axi_0_awaddr,
    output logic [7:0] m_axi_0_awlen,
    output logic [5:0] m_axi_0_awid,
    output logic [2:0] m_axi_0_awsize,
    output logic [1:0] m_axi_0_awburst,
    output logic m_axi_0_wvalid,
    input logic m_axi_0_wready,
    output logic m_axi_0_wlast,
    output logic [127:0] m_axi_0_wdata,
    output logic [15:0] m_axi_0_wstrb,
    input logic m_axi_0_bvalid,
    output logic m_axi_0_bready,
    input logic [5:0] m_axi_0_bid,
    input logic [1:0] m_axi_0_bresp,
    output logic m_axi_1_arvalid,
    input logic m_axi_1_arready,
    output logic [63:0] m_axi_1_araddr,
    output logic [7:0] m_axi_1_arlen,
    output logic [5:0] m_axi_1_arid,
    output logic [2:0] m_axi_1_arsize,
    output logic [1:0] m_axi_1_arburst,
    input logic m_axi_1_rvalid,
    output logic m_axi_1_rready,
    input logic [5:0] m_axi_1_rid,
    input logic [1:0] m_axi_1_rresp,
    input logic [127:0] m_axi_1_rdata,
    input logic m_axi_1_rlast,
    output logic m_axi_1_awvalid,
    input logic m_axi_1_awready,
    output logic [63:0] m_axi_1_awaddr,
    output logic [7:0] m_axi_1_awlen,
    output logic [5:0] m_axi_1_awid,
    output logic [2:0] m_axi_1_awsize,
    output logic [1:0] m_axi_1_awburst,
    output logic m_axi_1_wvalid,
    input logic m_axi_1_wready,
    output logic m_axi_1_wlast,
    output logic [127:0] m_axi_1_wdata,
    output logic [15:0] m_axi_1_wstrb,
    input logic m_axi_1_bvalid,
    output logic m_axi_1_bready,
    input logic [5:0] m_axi_1_bid,
    input logic [1:0] m_axi_1_bresp,
    output logic m_axi_2_arvalid,
    input logic m_axi_2_arready,
    output logic [63:0] m_axi_2_araddr,
    output logic [7:0] m_axi_2_arlen,
    output logic [5:0] m_axi_2_arid,
    output logic [2:0] m_axi_2_arsize,
    output logic [1:0] m_axi_2_arburst,
    input logic m_axi_2_rvalid,
    output logic m_axi_2_rready,
    input logic [5:0] m_axi_2_rid,
    input logic [1:0] m_axi_2_rresp,
    input logic [127:0] m_axi_2_rdata,
    input logic m_axi_2_rlast,
    output logic m_axi_2_awvalid,
    input logic m_axi_2_awready,
    output logic [63:0] m_axi_2_awaddr,
    output logic [7:0] m_axi_2_awlen,
    output logic [5:0] m_axi_2_awid,
    output logic [2:0] m_axi_2_awsize,
    output logic [1:0] m_axi_2_awburst,
    output logic m_axi_2_wvalid,
    input logic m_axi_2_wready,
    output logic m_axi_2_wlast,
    output logic [127:0] m_axi_2_wdata,
    output logic [15:0] m_axi_2_wstrb,
    input logic m_axi_2_bvalid,
    output logic m_axi_2_bready,
    input logic [5:0] m_axi_2_bid,
    input logic [1:0] m_axi_2_bresp,
    output logic m_axi_3_arvalid,
    input logic m_axi_3_arready,
    output logic [63:0] m_axi_3_araddr,
    output logic [7:0] m_axi_3_arlen,
    output logic [5:0] m_axi_3_arid,
    output logic [2:0] m_axi_3_arsize,
    output logic [1:0] m_axi_3_arburst,
    input logic m_axi_3_rvalid,
    output logic m_axi_3_rready,
    input logic [5:0] m_axi_3_rid,
    input logic [1:0] m_axi_3_rresp,
    input logic [127:0] m_axi_3_rdata,
    input logic m_axi_3_rlast,
    output logic m_axi_3_awvalid,
    input logic m_axi_3_awready,
    output logic [63:0] m_axi_3_awaddr,
    output logic [7:0] m_axi_3_awlen,
    output logic [5:0] m_axi_3_awid,
    output logic [2:0] m_axi_3_awsize,
    output logic [1:0] m_axi_3_awburst,
    output logic m_axi_3_wvalid,
    input logic m_axi_3_wready,
    output logic m_axi_3_wlast,
    output logic [127:0] m_axi_3_wdata,
    output logic [15:0] m_axi_3_wstrb,
    input logic m_axi_3_bvalid,
    output logic m_axi_3_bready,
    input logic [5:0] m_axi_3_bid,
    input logic [1:0] m_axi_3_bresp
);
  logic orders_words_valid;
  logic orders_words_ready;
  logic [127:0] orders_words_data;
  logic orders_run_valid;
  logic orders_run_ready;
  logic [31:0] orders_run_address;
  logic [31:0] orders_run_words;
  logic orders_request_valid;
  logic orders_request_ready;
  logic [35:0] orders_request_data;
  logic orders_word_valid;
  logic whole_orders_valid;
  logic whole_orders_ready;
  logic [255:0] whole_orders_data;
  logic orders_words_linked_valid;
  logic orders_words_linked_ready;
  logic [127:0] orders_words_linked_data;
  logic index_words_valid;
  logic index_words_ready;
  logic [511:0] index_words_data;
  logic index_run_valid;
  logic index_run_ready;
  logic [31:0] index_run_address;
  logic [31:0] index_run_words;
  logic [3:0] index_request_valid;
  logic [3:0] index_request_ready;
  logic [35:0] index_request_data;
  logic [3:0] index_word_valid;
  logic dispatched_valid;
  logic dispatched_ready;
  logic [144:0] dispatched_data;
  logic whole_orders_linked_valid;
  logic whole_orders_linked_ready;
  logic [255:0] whole_orders_linked_data;
  logic tokens_valid;
  logic tokens_ready;
  logic [1117:0] tokens_data;
  logic index_words_linked_valid;
  logic index_words_linked_ready;
  logic [511:0] index_words_linked_data;
  logic dispatched_linked_valid;
  logic dispatched_linked_ready;
  logic [144:0] dispatched_linked_data;
  logic candidates_valid;
  logic candidates_ready;
  logic [248:0] candidates_data;
  logic tokens_linked_valid;
  logic tokens_linked_ready;
  logic [1117:0] tokens_linked_data;
  logic [61:0] floor;
  logic contenders_valid;
  logic contenders_ready;
  logic [62:0] contenders_data;
  logic candidates_linked_valid;
  logic candidates_linked_ready;
  logic [248:0] candidates_linked_data;
  logic indices_valid;
  logic indices_ready;
  logic [31:0] indices_data;
  logic contenders_linked_valid;
  logic contenders_linked_ready;
  logic [62:0] contenders_linked_data;
  logic pick_words_valid;
  logic pick_words_ready;
  logic [127:0] pick_words_data;
  logic indices_linked_valid;
  logic indices_linked_ready;
  logic [31:0] indices_linked_data;
  logic pick_words_linked_valid;
  logic pick_words_linked_ready;
  logic [127:0] pick_words_linked_data;
  logic [13:0] picks_finished;
  logic picks_word_ready;
  logic picks_answered;
  logic [127:0] picks_word_data;
  logic picks_run_valid;
  logic picks_run_ready;
  logic [31:0] picks_run_address;
  logic [31:0] picks_run_words;
  logic picks_run_ends_row;
  logic picks_request_valid;
  logic picks_request_ready;
  logic [35:0] picks_request_data;
  logic picks_word_valid;
  logic read_port_0_fault;
  logic write_port_0_fault;
  logic read_port_1_fault;
  logic read_port_2_fault;
  logic read_port_3_fault;
  logic [207:0] bases;
  logic start;
  logic [8:0] layers;
  logic [5:0] rows;
  logic [5:0] logit_rows;
  logic [15:0] first_slot;
  logic [15:0] first_logit_row;
  logic table_write;
  logic [17:0] table_address;
  logic [31:0] table_data;
  logic [13:0] block_allowed;
  logic [13:0] head_allowed;

  // The orders, and the index that they name
  // Predicted: luts 305, ffs 258, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(128), .DEPTH(64), .STYLE("distributed")) orders (
      .clk, .rst,
      .word_data(m_axi_0_rdata),
      .out_valid(orders_words_valid),
      .out_ready(orders_words_ready),
      .out_data(orders_words_data),
      .run_valid(orders_run_valid),
      .run_ready(orders_run_ready),
      .run_address(orders_run_address),
      .run_words(orders_run_words),
      .request_valid(orders_request_valid),
      .request_ready(orders_request_ready),
      .request_data(orders_request_data),
      .word_valid(orders_word_valid)
  );
  assign orders_run_valid = start;
  assign orders_run_address = 25165824;
  assign orders_run_words = 32'(first_slot) << 1;
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(128), .DEPTH(0), .STYLE("distributed")) orders_words_link (
      .clk, .rst,
      .out_valid(orders_words_linked_valid),
      .out_ready(orders_words_linked_ready),
      .out_data(orders_words_linked_data),
      .in_valid(orders_words_valid),
      .in_ready(orders_words_ready),
      .in_data(orders_words_data)
  );
  // Predicted: luts 4.5, ffs 258, dsps 0, brams 0, urams 0
  gather #(.WIDTH(128), .PARTS(2)) whole_orders (
      .clk, .rst,
      .out_valid(whole_orders_valid),
      .out_ready(whole_orders_ready),
      .out_data(whole_orders_data),
      .in_valid(orders_words_linked_valid),
      .in_ready(orders_words_linked_ready),
      .in_data(orders_words_linked_data)
  );
  // Predicted: luts 219, ffs 226, dsps 0, brams 8, urams 0
  reader #(.PORT(128), .CHANNELS(4), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(512), .DEPTH(512), .STYLE("block")) index (
      .clk, .rst,
      .word_data({m_axi_3_rdata, m_axi_2_rdata, m_axi_1_rdata, m_axi_0_rdata}),
      .out_valid(index_words_valid),
      .out_ready(index_words_ready),
      .out_data(index_words_data),
      .run_valid(index_run_valid),
      .run_ready(index_run_ready),
      .run_address(index_run_address),
      .run_words(index_run_words),
      .request_valid(index_request_valid),
      .request_ready(index_request_ready),
      .request_data(index_request_data),
      .word_valid(index_word_valid)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(256), .DEPTH(0), .STYLE("distributed")) whole_orders_link (
      .clk, .rst,
      .out_valid(whole_orders_linked_valid),
      .out_ready(whole_orders_linked_ready),
      .out_data(whole_orders_linked_data),
      .in_valid(whole_orders_valid),
      .in_ready(whole_orders_ready),
      .in_data(whole_orders_data)
  );
  // Predicted: luts 3, ffs 0, dsps 0, brams 0, urams 0
  dispatch #(.PARTS(2)) dispatcher (
      .clk, .rst,
      .run_valid(index_run_valid),
      .run_ready(index_run_ready),
      .run_address(index_run_address),
      .run_words(index_run_words),
      .out_valid(dispatched_valid),
      .out_ready(dispatched_ready),
      .out_data(dispatched_data),
      .in_valid(whole_orders_linked_valid),
      .in_ready(whole_orders_linked_ready),
      .in_data(whole_orders_linked_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(512), .DEPTH(0), .STYLE("distributed")) index_words_link (
      .clk, .rst,
      .out_valid(index_words_linked_valid),
      .out_ready(index_words_linked_ready),
      .out_data(index_words_linked_data),
      .in_valid(index_words_valid),
      .in_ready(index_words_ready),
      .in_data(index_words_data)
  );
  // Predicted: luts 185, ffs 165, dsps 0, brams 0, urams 0
  link #(.WIDTH(145), .DEPTH(64), .STYLE("distributed")) dispatched_link (
      .clk, .rst,
      .out_valid(dispatched_linked_valid),
      .out_ready(dispatched_linked_ready),
      .out_data(dispatched_linked_data),
      .in_valid(dispatched_valid),
      .in_ready(dispatched_ready),
      .in_data(dispatched_data)
  );
  // Predicted: luts 2100, ffs 2168, dsps 0, brams 0, urams 44
  tiers #(.LANES(4), .PARTS(2), .DEPTH(12288), .STYLE("ultra")) memories (
      .clk, .rst,
      .out_valid(tokens_valid),
      .out_ready(tokens_ready),
      .out_data(tokens_data),
      .in_valid(index_words_linked_valid),
      .in_ready(index_words_linked_ready),
      .in_data(index_words_linked_data),
      .orders_valid(dispatched_linked_valid),
      .orders_ready(dispatched_linked_ready),
      .orders_data(dispatched_linked_data)
  );

  // Score and select
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(1118), .DEPTH(0), .STYLE("distributed")) tokens_link (
      .clk, .rst,
      .out_valid(tokens_linked_valid),
      .out_ready(tokens_linked_ready),
      .out_data(tokens_linked_data),
      .in_valid(tokens_valid),
      .in_ready(tokens_ready),
      .in_data(tokens_data)
  );
  // Predicted: luts 7654, ffs 15062, dsps 132, brams 0, urams 0
  score_entries #(.LANES(4), .WORDS(1), .VECTORS(2), .SIGNED(0), .RECTIFIES(0), .STYLE("distributed")) scorer (
      .clk, .rst,
      .out_valid(candidates_valid),
      .out_ready(candidates_ready),
      .out_data(candidates_data),
      .in_valid(tokens_linked_valid),
      .in_ready(tokens_linked_ready),
      .in_data(tokens_linked_data)
  );
  // Predicted: luts 160, ffs 266, dsps 0, brams 0, urams 0
  link #(.WIDTH(249), .DEPTH(32), .STYLE("distributed")) candidates_link (
      .clk, .rst,
      .out_valid(candidates_linked_valid),
      .out_ready(candidates_linked_ready),
      .out_data(candidates_linked_data),
      .in_valid(candidates_valid),
      .in_ready(candidates_ready),
      .in_data(candidates_data)
  );
  // Predicted: luts 269, ffs 253, dsps 0, brams 0, urams 0
  sieve #(.COUNT(4), .WIDTH(62)) filter (
      .clk, .rst,
      .floor(floor),
      .out_valid(contenders_valid),
      .out_ready(contenders_ready),
      .out_data(contenders_data),
      .in_valid(candidates_linked_valid),
      .in_ready(candidates_linked_ready),
      .in_data(candidates_linked_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(63), .DEPTH(0), .STYLE("distributed")) contenders_link (
      .clk, .rst,
      .out_valid(contenders_linked_valid),
      .out_ready(contenders_linked_ready),
      .out_data(contenders_linked_data),
      .in_valid(contenders_valid),
      .in_ready(contenders_ready),
      .in_data(contenders_data)
  );
  // Predicted: luts 883, ffs 620, dsps 0, brams 0, urams 0
  top_k #(.COUNT(8), .WIDTH(62)) best (
      .clk, .rst,
      .floor(floor),
      .out_valid(indices_valid),
      .out_ready(indices_ready),
      .out_data(indices_data),
      .in_valid(contenders_linked_valid),
      .in_ready(contenders_linked_ready),
      .in_data(contenders_linked_data)
  );

  // The picks
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(32), .DEPTH(0), .STYLE("distributed")) indices_link (
      .clk, .rst,
      .out_valid(indices_linked_valid),
      .out_ready(indices_linked_ready),
      .out_data(indices_linked_data),
      .in_valid(indices_valid),
      .in_ready(indices_ready),
      .in_data(indices_data)
  );
  // Predicted: luts 4.5, ffs 131, dsps 0, brams 0, urams 0
  gather #(.WIDTH(32), .PARTS(4)) pick_words (
      .clk, .rst,
      .out_valid(pick_words_valid),
      .out_ready(pick_words_ready),
      .out_data(pick_words_data),
      .in_valid(indices_linked_valid),
      .in_ready(indices_linked_ready),
      .in_data(indices_linked_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(128), .DEPTH(0), .STYLE("distributed")) pick_words_link (
      .clk, .rst,
      .out_valid(pick_words_linked_valid),
      .out_ready(pick_words_linked_ready),
      .out_data(pick_words_linked_data),
      .in_valid(pick_words_valid),
      .in_ready(pick_words_ready),
      .in_data(pick_words_data)
  );
  // Predicted: luts 319, ffs 275, dsps 0, brams 0, urams 0
  writer #(.PORT(128), .CHANNELS(1), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(128), .DEPTH(64), .STYLE("distributed")) picks (
      .clk, .rst,
      .start(start),
      .in_valid(pick_words_linked_valid),
      .in_ready(pick_words_linked_ready),
      .in_data(pick_words_linked_data),
      .finished(picks_finished),
      .word_ready(picks_word_ready),
      .answered(picks_answered),
      .word_data(picks_word_data),
      .run_valid(picks_run_valid),
      .run_ready(picks_run_ready),
      .run_address(picks_run_address),
      .run_words(picks_run_words),
      .run_ends_row(picks_run_ends_row),
      .request_valid(picks_request_valid),
      .request_ready(picks_request_ready),
      .request_data(picks_request_data),
      .word_valid(picks_word_valid)
  );
  // Predicted: luts 61, ffs 45, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(25297152), .WORDS(2), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(2), .LOCAL(256'b0), .LOCAL_OFFSET(0)) picks_runs (
      .clk, .rst,
      .run_valid(picks_run_valid),
      .run_ready(picks_run_ready),
      .run_address(picks_run_address),
      .run_words(picks_run_words),
      .run_ends_row(picks_run_ends_row),
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(16'd0),
      .allowed(14'h3fff)
  );

  // Channel 0
  // Predicted: luts 72, ffs 38, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(2)) read_port_0 (
      .clk, .rst,
      .arvalid(m_axi_0_arvalid),
      .arready(m_axi_0_arready),
      .araddr(m_axi_0_araddr),
      .arlen(m_axi_0_arlen),
      .arid(m_axi_0_arid),
      .arsize(m_axi_0_arsize),
      .arburst(m_axi_0_arburst),
      .rvalid(m_axi_0_rvalid),
      .rready(m_axi_0_rready),
      .rid(m_axi_0_rid),
      .rresp(m_axi_0_rresp),
      .request_valid({index_request_valid[0+:1], orders_request_valid}),
      .request_ready({index_request_ready[0+:1], orders_request_ready}),
      .word_valid({index_word_valid[0+:1], orders_word_valid}),
      .request_data({index_request_data, orders_request_data}),
      .base(bases[0+:52]),
      .fault(read_port_0_fault)
  );
  // Predicted: luts 40, ffs 42, dsps 0, brams 0, urams 0
  write_port #(.PORT(128), .CLIENTS(1)) write_port_0 (
      .clk, .rst,
      .awvalid(m_axi_0_awvalid),
      .awready(m_axi_0_awready),
      .awaddr(m_axi_0_awaddr),
      .awlen(m_axi_0_awlen),
      .awid(m_axi_0_awid),
      .awsize(m_axi_0_awsize),
      .awburst(m_axi_0_awburst),
      .wvalid(m_axi_0_wvalid),
      .wready(m_axi_0_wready),
      .wlast(m_axi_0_wlast),
      .wdata(m_axi_0_wdata),
      .wstrb(m_axi_0_wstrb),
      .bvalid(m_axi_0_bvalid),
      .bready(m_axi_0_bready),
      .bid(m_axi_0_bid),
      .bresp(m_axi_0_bresp),
      .request_valid(picks_request_valid),
      .request_ready(picks_request_ready),
      .word_valid(picks_word_valid),
      .request_data(picks_request_data),
      .word_ready(picks_word_ready),
      .answered(picks_answered),
      .word_data(picks_word_data),
      .base(bases[0+:52]),
      .fault(write_port_0_fault)
  );

  // Channel 1
  // Predicted: luts 30, ffs 37, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(1)) read_port_1 (
      .clk, .rst,
      .arvalid(m_axi_1_arvalid),
      .arready(m_axi_1_arready),
      .araddr(m_axi_1_araddr),
      .arlen(m_axi_1_arlen),
      .arid(m_axi_1_arid),
      .arsize(m_axi_1_arsize),
      .arburst(m_axi_1_arburst),
      .rvalid(m_axi_1_rvalid),
      .rready(m_axi_1_rready),
      .rid(m_axi_1_rid),
      .rresp(m_axi_1_rresp),
      .request_valid(index_request_valid[1+:1]),
      .request_ready(index_request_ready[1+:1]),
      .word_valid(index_word_valid[1+:1]),
      .request_data(index_request_data),
      .base(bases[52+:52]),
      .fault(read_port_1_fault)
  );
  assign m_axi_1_awvalid = '0;
  assign m_axi_1_awaddr = '0;
  assign m_axi_1_awlen = '0;
  assign m_axi_1_awid = '0;
  assign m_axi_1_awsize = '0;
  assign m_axi_1_awburst = '0;
  assign m_axi_1_wvalid = '0;
  assign m_axi_1_wlast = '0;
  assign m_axi_1_wdata = '0;
  assign m_axi_1_wstrb = '0;
  assign m_axi_1_bready = '0;

  // Channel 2
  // Predicted: luts 30, ffs 37, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(1)) read_port_2 (
      .clk, .rst,
      .arvalid(m_axi_2_arvalid),
      .arready(m_axi_2_arready),
      .araddr(m_axi_2_araddr),
      .arlen(m_axi_2_arlen),
      .arid(m_axi_2_arid),
      .arsize(m_axi_2_arsize),
      .arburst(m_axi_2_arburst),
      .rvalid(m_axi_2_rvalid),
      .rready(m_axi_2_rready),
      .rid(m_axi_2_rid),
      .rresp(m_axi_2_rresp),
      .request_valid(index_request_valid[2+:1]),
      .request_ready(index_request_ready[2+:1]),
      .word_valid(index_word_valid[2+:1]),
      .request_data(index_request_data),
      .base(bases[104+:52]),
      .fault(read_port_2_fault)
  );
  assign m_axi_2_awvalid = '0;
  assign m_axi_2_awaddr = '0;
  assign m_axi_2_awlen = '0;
  assign m_axi_2_awid = '0;
  assign m_axi_2_awsize = '0;
  assign m_axi_2_awburst = '0;
  assign m_axi_2_wvalid = '0;
  assign m_axi_2_wlast = '0;
  assign m_axi_2_wdata = '0;
  assign m_axi_2_wstrb = '0;
  assign m_axi_2_bready = '0;

  // Channel 3
  // Predicted: luts 30, ffs 37, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(1)) read_port_3 (
      .clk, .rst,
      .arvalid(m_axi_3_arvalid),
      .arready(m_axi_3_arready),
      .araddr(m_axi_3_araddr),
      .arlen(m_axi_3_arlen),
      .arid(m_axi_3_arid),
      .arsize(m_axi_3_arsize),
      .arburst(m_axi_3_arburst),
      .rvalid(m_axi_3_rvalid),
      .rready(m_axi_3_rready),
      .rid(m_axi_3_rid),
      .rresp(m_axi_3_rresp),
      .request_valid(index_request_valid[3+:1]),
      .request_ready(index_request_ready[3+:1]),
      .word_valid(index_word_valid[3+:1]),
      .request_data(index_request_data),
      .base(bases[156+:52]),
      .fault(read_port_3_fault)
  );
  assign m_axi_3_awvalid = '0;
  assign m_axi_3_awaddr = '0;
  assign m_axi_3_awlen = '0;
  assign m_axi_3_awid = '0;
  assign m_axi_3_awsize = '0;
  assign m_axi_3_awburst = '0;
  assign m_axi_3_wvalid = '0;
  assign m_axi_3_wlast = '0;
  assign m_axi_3_wdata = '0;
  assign m_axi_3_wstrb = '0;
  assign m_axi_3_bready = '0;

  // Control
  // Predicted: luts 161, ffs 408, dsps 1, brams 0, urams 0
  control #(.CHANNELS(4), .IDENTITY(1303034575)) registers (
      .clk, .rst,
      .bases(bases),
      .fault(|{read_port_3_fault, read_port_2_fault, read_port_1_fault, write_port_0_fault, read_port_0_fault}),
      .block_finished(picks_finished),
      .head_finished(14'd0),
      .start(start),
      .layers(layers),
      .rows(rows),
      .logit_rows(logit_rows),
      .first_slot(first_slot),
      .first_logit_row(first_logit_row),
      .table_write(table_write),
      .table_address(table_address),
      .table_data(table_data),
      .block_allowed(block_allowed),
      .head_allowed(head_allowed),
      .awvalid(s_axi_control_awvalid),
      .awready(s_axi_control_awready),
      .awaddr(s_axi_control_awaddr),
      .wvalid(s_axi_control_wvalid),
      .wready(s_axi_control_wready),
      .wdata(s_axi_control_wdata),
      .bvalid(s_axi_control_bvalid),
      .bready(s_axi_control_bready),
      .bresp(s_axi_control_bresp),
      .arvalid(s_axi_control_arvalid),
      .arready(s_axi_control_arready),
      .araddr(s_axi_control_araddr),
      .rvalid(s_axi_control_rvalid),
      .rready(s_axi_control_rready),
      .rdata(s_axi_control_rdata),
      .rresp(s_axi_control_rresp)
  );
endmodule
