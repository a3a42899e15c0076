-- The release's Lua modules, each without "clengine." before it. See README.md.
local mpi = require "support.mpi"
local support = require "support"

-- Its docs, examples and scripts name these.
local PUBLIC = [[
  algorithms chart cli cyk cyk.flags errors geometry knapsack knapsack.flags knapsack.report miner
  miner.flags miner.team mpi mpi.launch npy pingpong pingpong.flags ranks raycast raycast.flags
  raycast.import raycast.knots raycast.team shell testing text tiles tune viewer viewer.command volume
  volume.flags]]

-- Only its own modules required these.
local INTERNAL = [[
  algorithms.bins algorithms.check algorithms.compact algorithms.expression algorithms.fold
  algorithms.histogram algorithms.inputs algorithms.launch algorithms.map algorithms.operators
  algorithms.random algorithms.sort algorithms.types chart.axes chart.columns chart.gnuplot chart.heatmap
  chart.lines csv cyk.batches cyk.counts cyk.display cyk.empty cyk.engine cyk.grammar cyk.lists cyk.normal
  cyk.options cyk.parser cyk.plan cyk.reader cyk.sentences cyk.tables cyk.trees cyk.unicode cyk.warnings
  executable.check executable.devices executable.prompt executable.script knapsack.bounds knapsack.column
  knapsack.cursor knapsack.decimal knapsack.generate knapsack.instance knapsack.items
  knapsack.layouts knapsack.reader knapsack.row knapsack.sheet knapsack.solver
  knapsack.states knapsack.sweep knapsack.tables main miner.jobs miner.launcher miner.nonces miner.search
  miner.sha256 miner.worker mpi.array_collectives mpi.binding mpi.calls mpi.communicator mpi.request
  mpi.value_collectives pingpong.integrity pingpong.modes profile profile.recorder profile.trace program
  raycast.blends raycast.cache raycast.camera raycast.colours raycast.finish
  raycast.frame raycast.grid raycast.labels raycast.layout raycast.look raycast.marker raycast.options
  raycast.palette raycast.phantom raycast.presets raycast.renderer raycast.scene
  raycast.settings raycast.survey raycast.tracer raycast.transfer selection source structs tune.journal
  tune.results tune.space tune.timing tune.trial volume.affine volume.dicom volume.dicom.arrangement
  volume.dicom.catalogue volume.dicom.header volume.dicom.mosaic volume.dicom.pixels volume.downsample
  volume.file volume.formats volume.grid volume.metaimage volume.nifti volume.nrrd volume.numpy
  volume.options volume.raw volume.series volume.statistics]]

-- In a process of its own, since some start MPI.
local REQUIRE_ALL = 'for name in io.read("a"):gmatch "%S+" do require("clengine." .. name) end'

describe("the release's modules can be required:", function()
  for kind, names in pairs { public = PUBLIC, internal = INTERNAL } do
    it(kind, function()
      if not mpi.available then return pending(mpi.MISSING) end
      local result = support.clengine({ "-e", REQUIRE_ALL }, { input = names })
      assert.are.same({ status = 0, output = "", errors = "" }, result)
    end)
  end
end)
