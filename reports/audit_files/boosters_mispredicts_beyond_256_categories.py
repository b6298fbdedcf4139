# boosters 0.1.0: Mispredicts beyond 256 categories
# round 0, leaf 1 is 0.0812295 and should be 0.0724203 to 0.0747902; only with categories, over 256 categories, over
# 32 categories, rare categories, objective=quantile
# Parameters: {'objective': ['pinball', [0.2]], 'n_estimators': 1, 'seed': 555, 'learning_rate': 0.17, 'max_depth': 1,
# 'max_bins': 255, 'l1': 0.0, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0, 'min_gain_to_split': 0.0,
# 'max_onehot_cats': 1}
import json
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from functools import lru_cache
from numpy import inf, nan

X = np.array(
    [[290.0], [130.0], [171.0], [245.0], [242.0], [124.0], [31.0], [86.0], [202.0], [87.0], [155.0], [88.0],
    [285.0], [134.0], [209.0], [151.0], [253.0], [127.0], [117.0], [284.0], [208.0], [259.0], [164.0], [95.0],
    [243.0], [266.0], [137.0], [235.0], [131.0], [53.0], [201.0], [69.0], [82.0], [58.0], [21.0], [161.0], [75.0],
    [71.0], [189.0], [191.0], [233.0], [91.0], [66.0], [13.0], [254.0], [90.0], [126.0], [109.0], [182.0], [267.0],
    [39.0], [153.0], [148.0], [289.0], [61.0], [269.0], [19.0], [5.0], [89.0], [47.0], [286.0], [240.0], [67.0],
    [273.0], [77.0], [75.0], [28.0], [276.0], [5.0], [211.0], [94.0], [62.0], [202.0], [111.0], [181.0], [148.0],
    [56.0], [162.0], [135.0], [277.0], [225.0], [123.0], [184.0], [275.0], [230.0], [209.0], [277.0], [268.0],
    [156.0], [131.0], [279.0], [25.0], [267.0], [257.0], [68.0], [72.0], [258.0], [71.0], [211.0], [46.0], [16.0],
    [143.0], [256.0], [175.0], [251.0], [13.0], [270.0], [26.0], [111.0], [144.0], [63.0], [59.0], [150.0], [19.0],
    [243.0], [258.0], [295.0], [96.0], [151.0], [297.0], [167.0], [228.0], [4.0], [217.0], [285.0], [182.0],
    [285.0], [74.0], [224.0], [40.0], [170.0], [217.0], [9.0], [73.0], [38.0], [114.0], [220.0], [248.0], [235.0],
    [57.0], [158.0], [84.0], [288.0], [284.0], [116.0], [259.0], [234.0], [223.0], [272.0], [168.0], [156.0],
    [91.0], [63.0], [78.0], [39.0], [163.0], [176.0], [79.0], [0.0], [163.0], [122.0], [294.0], [213.0], [260.0],
    [166.0], [100.0], [202.0], [107.0], [89.0], [2.0], [69.0], [292.0], [0.0], [162.0], [180.0], [103.0], [236.0],
    [198.0], [262.0], [67.0], [36.0], [130.0], [291.0], [96.0], [187.0], [194.0], [250.0], [26.0], [19.0], [23.0],
    [293.0], [56.0], [224.0], [1.0], [177.0], [48.0], [172.0], [8.0], [260.0], [204.0], [21.0], [173.0], [232.0],
    [175.0], [255.0], [221.0], [176.0], [274.0], [183.0], [59.0], [82.0], [181.0], [37.0], [142.0], [35.0], [243.0],
    [108.0], [113.0], [25.0], [286.0], [232.0], [296.0], [272.0], [218.0], [281.0], [98.0], [10.0], [37.0], [26.0],
    [159.0], [54.0], [115.0], [83.0], [136.0], [93.0], [205.0], [193.0], [297.0], [279.0], [111.0], [227.0],
    [234.0], [178.0], [236.0], [83.0], [119.0], [272.0], [297.0], [187.0], [210.0], [189.0], [50.0], [102.0],
    [74.0], [29.0], [125.0], [131.0], [188.0], [151.0], [178.0], [43.0], [95.0], [173.0], [211.0], [260.0], [110.0],
    [10.0], [128.0], [150.0], [179.0], [214.0], [199.0], [248.0], [195.0], [256.0], [276.0], [245.0], [32.0],
    [241.0], [225.0], [144.0], [144.0], [120.0], [84.0], [77.0], [192.0], [80.0], [219.0], [290.0], [111.0],
    [225.0], [106.0], [141.0], [280.0], [279.0], [156.0], [69.0], [135.0], [49.0], [207.0], [215.0], [212.0],
    [185.0], [176.0], [269.0], [257.0], [283.0], [23.0], [231.0], [31.0], [216.0], [244.0], [20.0], [187.0], [78.0],
    [247.0], [29.0], [127.0], [11.0], [286.0], [113.0], [5.0], [233.0], [220.0], [44.0], [48.0], [81.0], [12.0],
    [29.0], [264.0], [90.0], [87.0], [4.0], [230.0], [66.0], [170.0], [157.0], [229.0], [92.0], [73.0], [69.0],
    [62.0], [7.0], [114.0], [136.0], [138.0], [147.0], [218.0], [262.0], [38.0], [204.0], [293.0], [235.0], [120.0],
    [142.0], [41.0], [294.0], [45.0], [172.0], [82.0], [109.0], [28.0], [47.0], [6.0], [137.0], [60.0], [54.0],
    [112.0], [259.0], [263.0], [198.0], [247.0], [275.0], [90.0], [127.0], [274.0], [203.0], [200.0], [259.0],
    [20.0], [254.0], [33.0], [157.0], [219.0], [185.0], [171.0], [66.0], [50.0], [157.0], [129.0], [114.0], [117.0],
    [168.0], [80.0], [70.0], [102.0], [200.0], [104.0], [270.0], [186.0], [119.0], [190.0], [159.0], [72.0],
    [167.0], [275.0], [217.0], [155.0], [231.0], [32.0], [174.0], [210.0], [123.0], [67.0], [18.0], [261.0],
    [228.0], [39.0], [147.0], [130.0], [3.0], [186.0], [192.0], [220.0], [9.0], [298.0], [194.0], [164.0], [132.0],
    [226.0], [222.0], [52.0], [183.0], [196.0], [6.0], [84.0], [83.0], [43.0], [221.0], [282.0], [197.0], [289.0],
    [188.0], [274.0], [128.0], [9.0], [31.0], [52.0], [123.0], [43.0], [230.0], [18.0], [185.0], [181.0], [265.0],
    [70.0], [168.0], [133.0], [57.0], [101.0], [28.0], [88.0], [271.0], [291.0], [117.0], [201.0], [180.0], [212.0],
    [118.0], [164.0], [30.0], [98.0], [220.0], [293.0], [17.0], [281.0], [76.0], [286.0], [10.0], [228.0], [136.0],
    [64.0], [27.0], [36.0], [33.0], [132.0], [152.0], [21.0], [179.0], [103.0], [16.0], [244.0], [141.0], [183.0],
    [15.0], [148.0], [280.0], [233.0], [244.0], [84.0], [77.0], [180.0], [88.0], [282.0], [12.0], [13.0], [281.0],
    [160.0], [22.0], [195.0], [159.0], [41.0], [271.0], [273.0], [87.0], [166.0], [51.0], [238.0], [116.0], [191.0],
    [196.0], [133.0], [68.0], [258.0], [275.0], [280.0], [207.0], [71.0], [162.0], [120.0], [216.0], [110.0],
    [118.0], [209.0], [257.0], [139.0], [241.0], [1.0], [246.0], [100.0], [237.0], [125.0], [1.0], [73.0], [172.0],
    [198.0], [6.0], [145.0], [211.0], [299.0], [59.0], [100.0], [285.0], [7.0], [267.0], [206.0], [54.0], [253.0],
    [244.0], [127.0], [40.0], [30.0], [199.0], [239.0], [273.0], [250.0], [187.0], [250.0], [36.0], [92.0], [59.0],
    [228.0], [172.0], [167.0], [241.0], [249.0], [118.0], [85.0], [108.0], [297.0], [94.0], [278.0], [298.0],
    [112.0], [261.0], [184.0], [0.0], [124.0], [129.0], [265.0], [56.0], [14.0], [68.0], [34.0], [260.0], [245.0],
    [86.0], [124.0], [174.0], [213.0], [234.0], [273.0], [137.0], [46.0], [165.0], [197.0], [276.0], [293.0],
    [47.0], [256.0], [71.0], [128.0], [11.0], [114.0], [108.0], [98.0], [208.0], [149.0], [77.0], [99.0], [106.0],
    [143.0], [236.0], [222.0], [238.0], [125.0], [206.0], [146.0], [49.0], [192.0], [45.0], [35.0], [76.0], [29.0],
    [24.0], [3.0], [289.0], [99.0], [25.0], [42.0], [278.0], [208.0], [86.0], [166.0], [142.0], [283.0], [32.0],
    [57.0], [140.0], [79.0], [271.0], [258.0], [144.0], [223.0], [295.0], [169.0], [197.0], [120.0], [272.0],
    [190.0], [14.0], [288.0], [109.0], [284.0], [237.0], [201.0], [158.0], [239.0], [99.0], [169.0], [161.0],
    [223.0], [68.0], [106.0], [206.0], [146.0], [131.0], [7.0], [195.0], [35.0], [107.0], [119.0], [8.0], [200.0],
    [62.0], [199.0], [135.0], [298.0], [5.0], [224.0], [252.0], [55.0], [136.0], [186.0], [61.0], [24.0], [122.0],
    [210.0], [82.0], [64.0], [214.0], [225.0], [52.0], [53.0], [93.0], [148.0], [188.0], [234.0], [190.0], [186.0],
    [190.0], [41.0], [134.0], [290.0], [16.0], [132.0], [233.0], [146.0], [22.0], [139.0], [264.0], [49.0], [175.0],
    [54.0], [2.0], [112.0], [193.0], [57.0], [194.0], [105.0], [34.0], [115.0], [264.0], [216.0], [165.0], [74.0],
    [122.0], [83.0], [296.0], [239.0], [243.0], [242.0], [42.0], [205.0], [240.0], [265.0], [263.0], [103.0], [8.0],
    [156.0], [256.0], [247.0], [287.0], [58.0], [224.0], [102.0], [181.0], [141.0], [254.0], [91.0], [97.0], [18.0],
    [166.0], [232.0], [137.0], [215.0], [226.0], [255.0], [266.0], [70.0], [271.0], [252.0], [252.0], [231.0],
    [26.0], [246.0], [203.0], [161.0], [44.0], [173.0], [249.0], [4.0], [221.0], [140.0], [101.0], [118.0], [48.0],
    [222.0], [257.0], [96.0], [270.0], [49.0], [105.0], [155.0], [174.0], [73.0], [149.0], [101.0], [139.0], [65.0],
    [177.0], [23.0], [292.0], [249.0], [192.0], [110.0], [81.0], [1.0], [34.0], [121.0], [291.0], [191.0], [206.0],
    [279.0], [287.0], [207.0], [237.0], [6.0], [117.0], [58.0], [86.0], [268.0], [15.0], [213.0], [155.0], [11.0],
    [177.0], [203.0], [226.0], [60.0], [67.0], [15.0], [143.0], [41.0], [157.0], [64.0], [85.0], [159.0], [165.0],
    [81.0], [22.0], [196.0], [152.0], [56.0], [182.0], [152.0], [2.0], [229.0], [227.0], [212.0], [140.0], [266.0],
    [3.0], [184.0], [108.0], [223.0], [25.0], [78.0], [154.0], [251.0], [298.0], [23.0], [184.0], [227.0], [32.0],
    [72.0], [135.0], [60.0], [15.0], [242.0], [221.0], [39.0], [45.0], [116.0], [76.0], [214.0], [3.0], [9.0],
    [277.0], [194.0], [105.0], [4.0], [235.0], [132.0], [263.0], [65.0], [19.0], [179.0], [10.0], [130.0], [249.0],
    [103.0], [17.0], [33.0], [197.0], [138.0], [278.0], [100.0], [261.0], [65.0]],
    dtype="float32",
)
y = np.array(
    [0.4330357, 1.8729069, 0.14679919, 0.17037818, -1.5233979, -2.5812175, -0.8669312, -2.1918101, 0.24035308,
    0.3215597, -0.777878, -1.373675, -0.5838939, -0.45130822, -2.5240288, -1.0697232, -0.70298165, 0.62468135,
    -1.0370438, -1.4510247, -1.0927398, 0.75409985, -0.28388616, -1.1362098, -1.8488754, -0.36715937, 1.2895559,
    -0.40670842, -2.120751, -1.1401341, -1.2978597, -1.1740645, -1.5046057, -1.5127783, -1.6350552, -0.88555026,
    -1.1903144, -1.4563776, -0.741235, 0.45605248, -1.2978657, -0.40380266, -0.7772849, -1.3829067, -0.6765704,
    -1.7266402, -1.1596062, -1.9180478, 0.34845757, -2.0088906, 0.28983575, -0.82453954, -0.14737043, -1.5784976,
    1.3618298, -1.759954, -2.925023, -1.9606155, 1.1295346, 0.07923303, -1.3380882, -0.95751876, -1.043973,
    1.104976, -1.1381823, 1.0320582, -1.8113717, -1.0411137, -0.42691857, -2.4385996, -1.6197463, -1.6203976,
    0.04902086, -0.44879836, -0.8169828, -0.04710305, -0.9232765, -2.4255052, 0.85498387, -0.773478, -1.7647318,
    -0.5959825, 0.0029293597, -0.93335986, 0.14779398, -3.6288512, 2.1056638, -1.3055453, -0.09905675, -1.4013398,
    -0.5871749, -0.8764262, -0.5223418, 0.49574888, 1.5331774, -1.0508279, -0.89983433, -0.82772505, -1.9806699,
    -1.5192764, -1.9628824, -0.6750013, 0.019697577, -1.4275113, 0.77005106, -1.3032296, 0.29007146, 1.4533367,
    -1.5310227, -0.9535802, -0.9382057, -3.9291782, 0.6270136, -1.6016399, -1.5778106, 0.081413, -2.690765,
    0.58392364, -0.668284, -0.70311296, -1.7034539, -0.033741914, -0.41442552, -2.118496, 0.4240085, 0.8792399,
    0.13651098, 0.31038165, -1.6097057, -1.642555, 0.30718732, 0.6428011, -0.38698652, -0.5589808, -0.9360032,
    0.123233646, -0.006924012, -1.1773765, -2.3434618, 0.5418694, -2.0372536, 0.5456254, -3.5197022, -0.7189063,
    -1.8551887, -0.82542986, -0.29719564, -0.4551106, -0.20015375, -1.9858849, 0.91353595, -1.2439741, -1.6341646,
    -0.6792535, 0.37756714, -2.0357609, -0.578602, 0.02142342, -0.06864714, 0.6368558, 0.3212315, -0.20219505,
    1.4367168, -0.58067816, -0.2778255, -0.013663873, -0.43025115, -1.4973248, 0.29721332, -1.6477841, 2.0646029,
    -1.6622758, -0.61364084, -2.9387074, -2.6409373, -0.9256968, -0.7026751, -1.0795729, -3.2994614, -2.1383758,
    -0.92583424, -1.367853, -1.6020559, -1.2003764, -0.05770085, 0.67948604, 2.646154, -0.021718826, -1.7935996,
    -1.8763849, -1.3137705, -0.021767084, -1.3053353, -0.34598827, -0.6951761, -0.47250977, -1.9399712, 0.0203687,
    -0.82400805, -2.4089231, -0.27872816, -0.3486436, 0.49064112, -1.6118941, 0.021143451, -2.0220752, -0.06521398,
    -1.0805933, -2.2255983, 0.21679479, -0.72968656, -1.7719965, -1.2414764, -1.0142643, -1.219033, -1.3507525,
    -2.2661967, -1.2180325, -0.28876072, -0.90694815, -1.4623996, -0.58300245, -1.6847222, -2.1133156, -0.49065828,
    -2.6172745, -0.6751652, -1.4480989, 0.38275433, 0.42887324, -1.2786463, -1.9304662, -1.2517468, -1.8201941,
    -1.6137645, -0.38692904, -1.6519315, -0.2869722, -0.02531823, -0.86566657, -1.3123376, 1.1268438, -1.420111,
    0.10869662, -1.2136207, -1.0158468, -1.5698375, -0.642589, -1.0417329, -2.542857, -1.5636555, 0.81777793,
    -0.17247972, 0.2851173, -1.2850069, -1.1805491, -0.5367356, 0.098338544, -0.9330902, -1.9478983, -0.33872533,
    -0.68305147, -1.112224, -1.1457974, 0.40902397, -0.8919649, -0.4794683, 0.6282651, 1.2739583, 0.55545574,
    0.05584056, -2.5316327, -1.4514045, -0.2536856, -1.614367, 0.62957823, 0.9692302, -3.271399, 0.44472876,
    -1.2370172, -0.5152939, 0.5060387, -0.115828454, -0.054916415, -1.7072831, -0.53294986, -3.1765037, 0.4808693,
    -1.0991912, -0.6816265, -2.231538, -0.34795943, -1.7946216, -0.47916517, 0.24652381, -1.9003845, -2.3622913,
    -0.13929467, 0.71307147, -0.21921316, -1.9631311, -0.8362802, 0.90479994, 0.5963785, -1.144949, -0.7595547,
    -1.7093173, -1.2913165, -1.2154856, -1.2157156, -0.26707226, -2.5187044, -1.476752, 0.0785972, -0.99372655,
    -2.6155925, -0.55342317, -1.7196132, -2.2239792, -2.640226, -1.2946651, -1.168018, -0.44751245, -0.83166903,
    -0.41579396, -0.2412302, -0.7528563, -1.216373, 0.11341713, 0.24896304, -2.0080104, -3.1659713, -0.33575618,
    -1.1729, -0.68790877, -0.09694181, -2.0087798, 0.073517, 0.40883705, -2.3137624, -0.08611814, -0.1619362,
    -1.2675341, -0.85098857, 0.17006503, -0.019078277, -0.9526788, -0.23638767, -1.0302427, -1.0457262, -2.7291167,
    1.24326, -2.5808444, -1.495569, -2.0247295, -0.5406583, -2.306146, -1.4847394, -1.436498, -2.6318824,
    -1.0670729, 0.25943896, 2.111852, 0.6881351, 1.1143736, -1.5832909, -0.41652253, -1.4716953, 0.028511127,
    1.3742539, -0.5339186, -1.4095614, 1.0529325, -0.07878229, -0.791449, -2.9134924, -1.7405616, 2.2113113,
    -2.9485114, 0.90919954, 0.33964488, -2.8999062, -2.077072, 1.9867709, -0.38194686, -1.1795473, -0.29942977,
    1.2512834, -0.78528726, -2.2817993, -1.1518826, -3.362382, -0.6072353, -0.3188106, -2.5075881, -0.8773672,
    2.1618118, -0.67232156, -0.79747766, 1.0565689, -1.1742706, -1.9565442, -1.7184218, -0.5829896, -0.3714725,
    -1.2155975, -1.2359579, -1.2045839, -0.96197003, -2.6044862, -2.6290014, -0.98948836, 2.0108185, -1.9605733,
    1.3422813, 0.0055189524, 0.21782312, -1.9537396, -1.7281888, 0.27622944, -0.5370891, -1.2600787, -1.7757517,
    -0.73675185, -2.626987, 0.00395854, -0.6800781, -0.6966846, 0.047879208, -2.286788, -1.655108, -0.82957256,
    0.4219872, -0.8762816, -0.8977566, -1.0338593, 0.8464471, -0.63853186, -1.5218836, -0.11901711, 1.0223107,
    -0.6494801, 1.3718214, -0.64443153, -1.7290634, -2.694365, 0.39004084, -1.4569076, -0.033741895, -1.2602061,
    0.54481614, -1.693536, -0.6347061, -1.997604, -1.0673205, -3.3367558, -0.9554149, -1.0155542, 0.8609343,
    -2.3913977, -0.4872636, 1.6570771, 2.4402666, -1.2405897, -1.680087, 0.5303656, -2.937286, 1.9448582,
    -0.039537054, -1.8122168, -0.30667892, -1.8741233, 0.7639751, -0.100480065, 0.80601525, -0.6103371, -1.9080412,
    -2.2964516, 2.4929981, -1.1602399, -0.7606149, -0.8428396, -2.0045881, -0.7198493, -1.2609841, -0.8876808,
    -1.504393, -1.7786676, -1.7148637, -0.50970465, -2.301026, -2.1706235, -1.5360963, -0.42862886, -0.33202386,
    1.9004858, 2.3785121, 0.58407784, -1.8952357, -0.6001276, -0.36821368, 0.15689084, -0.1783421, -1.4362606,
    -1.4545969, -1.5575153, 1.7019359, 0.7915595, -1.0862846, 1.2354411, -1.3428885, 1.2507453, 1.8093139,
    -0.9660694, -1.2896861, -0.93145216, -0.040603176, 0.5310036, -1.4813128, 0.05475127, -2.3875897, -0.29383823,
    1.0897472, -0.58557254, 0.43303367, -0.5453204, -0.84217715, 1.1339463, -1.2079767, 0.06161356, -1.1163666,
    -1.5434209, -3.0301595, -2.106133, 0.060748972, -1.3953212, 1.4973811, 0.84900343, 0.083895735, 0.32268426,
    -1.3990195, -1.0691497, 0.88582337, -0.0019872782, -1.6174881, -0.48909205, -1.1874908, -1.8812585, 1.0311247,
    -0.84301984, -0.86021066, 0.66083324, 0.7157804, -0.18683514, 0.9716422, -0.18400845, -0.5424261, -1.3649867,
    -3.4403217, -0.6647385, 0.2552805, -1.3794065, -1.6698093, -0.7584048, -0.100825176, 2.7636514, 1.358342,
    -0.6768837, 0.39112642, -0.30744225, -3.5699754, -0.36569852, 0.21710825, -0.8774937, -0.122026764, -2.1706536,
    -2.9946113, -2.3722231, -2.0101128, -0.7584503, -1.8862747, 0.022367265, 0.44226724, -0.49326435, -0.035978764,
    -2.7226837, -0.1463085, -1.9390175, 0.6132213, 0.73606265, -0.25250491, -1.4333543, 1.8216176, -0.380046,
    1.7795626, 0.84918916, -1.4217266, -0.8467674, -2.0287223, -0.13828838, -1.512706, -0.1060571, 0.41704774,
    -0.4038226, -0.8690826, 1.0198003, 0.06470801, 0.5503531, 0.2693311, -1.9193077, -1.2198628, 1.1016661,
    1.3717122, -1.4660428, -0.8999992, -0.87800145, 0.7735035, 0.3753966, -2.1282468, -0.72125417, -1.4351642,
    -1.412535, 0.6542012, 0.4137738, 0.32007462, -0.8801036, 0.6318232, 0.117793456, -0.21744049, -2.3014247,
    -2.3935788, -0.7536457, -0.09869359, -2.2800639, -0.23161715, -0.11396262, -1.7669781, -0.37967548, -0.10266141,
    -0.10901237, -1.4830703, -0.38976967, -1.2950265, -0.0089781, -0.5515117, -1.0671598, -0.80219287, -0.37760141,
    0.6878452, -0.09136973, 1.4400426, -0.25380957, 1.9205968, 0.48293832, -0.37027162, -0.43309942, -1.2507488,
    -0.36261415, -1.7350298, -2.2093406, -1.9185191, -2.3151438, -0.9261603, -0.77826405, 0.09748082, 0.07971043,
    -3.0089264, -1.7615912, 1.778799, -1.0610322, -0.41530094, -0.98227257, -0.064018756, -0.3167192, -0.9539262,
    -2.9973934, -1.8529971, -1.4396714, -2.2226436, -1.7165606, 0.19412819, -0.39832732, 0.06898439, -0.45885268,
    -0.7505159, -1.1381627, 0.5207047, 0.711063, -1.5407089, 0.9456317, 0.89059985, -0.39788052, 0.99243534,
    -1.9589667, -1.3871865, -0.019495592, -0.39920238, -2.3455107, -2.3451483, -0.7633034, -0.958114, -0.98643863,
    0.8374561, 0.74437416, 0.7078052, 1.017917, -1.5096046, 1.1056378, -1.2069023, -0.006224401, 1.028761, 1.194356,
    -3.427959, -1.7933682, -0.9214913, -1.7118152, 0.97195035, -1.6034884, -1.7592735, 0.34480453, -0.48255485,
    -0.6675082, -1.5484571, 0.44321775, -1.676159, -0.28570536, -2.4846509, 0.84425867, 0.15777403, -0.5223835,
    -2.6570735, 0.7644838, 0.045175396, -0.061087143, -0.7385007, -0.6496406, 1.2297348, -1.3037704, -1.4323876,
    -0.9029227, -1.0494094, -1.1790476, -0.5404587, -0.8160914, -1.1473005, 1.4439515, -0.28337547, -0.6623579,
    -1.2038019, -1.2204555, 1.1703026, -1.3331919, -1.1413362, -0.047851283, -0.2039127, -0.37665826, -0.7728842,
    0.16405404, -0.87389994, -1.3056362, -1.8597728, -1.4530348, -0.9111739, -0.71576124, -0.586771, -2.7484157,
    -1.0130298, -1.7462653, -2.2688296, -2.8354878, 0.09150385, -0.279131, -0.6725716, 0.1663403, 1.4274563,
    -1.3980379, -0.5312028, 0.56389594, 0.48437634, 0.026696863, -2.868029, -0.6411213, 0.10116723, -0.17867546,
    -2.0952902, -4.3976216, 1.3402706, -0.8288071, -1.8539727, -0.8801459, -2.4452236, -0.51199234, -0.9255547,
    -2.5368962, -1.1489512, -1.2535934, 0.0051931776, -1.798591, -0.099617705, 1.0178292, -0.040382322, -1.0181471,
    -1.2401136, -2.3832374, -0.89866346, 2.2610447, -0.4365984, 0.33662418, 0.9713354, 1.2673038, -2.3635905,
    -1.7307111, -0.6018656, 0.9077895, -1.7643092, 0.9833085, -2.2535186, -2.2005315, -0.32796755, -0.5820689,
    0.04802839, -1.016373, 0.574836, 0.9664667, -0.4874191, -0.62618846, -1.3915161, -1.4180862, -0.8939822,
    -2.5197208, -3.701841, -0.29852065, 0.987184, 0.8972841, -0.35610363, 0.21725196, -2.17329, 0.037214175,
    -0.3237429, -0.59006345, -0.79094905, -1.7160729, -1.5004218, -1.0341356, -0.66901743, -1.1144581, -1.2279584,
    1.1418192, -2.9512715, -1.0313953, -1.1288246, -1.4154283, 0.56961995, -0.47430786, -3.949253, -1.8640385,
    0.69017214, -0.9521341, 0.46967244, -1.8563144, -0.031349253, -1.6914887, -1.881193, -3.6700413, -1.4855282,
    -1.4329236, -0.6903496, 0.55896, -1.710419, -0.18461789, -1.8479024, 0.16062094, -2.1486979, -0.84693587,
    0.13836084, -1.5109195, 0.7525263, -1.0146166, 0.92777985, 0.11271817, -0.9139091, -1.3104371, -0.103915825,
    -0.67042464, 0.29864153, -1.3586781, -1.748129, -0.18125838, -0.009950817, 0.13634132, -3.203933, 0.48326764,
    -1.7632536, -2.158922, 0.57658714, -0.90218836, -2.6997268, -1.2104023, -0.79565185, -0.99326235],
    dtype="float32",
)
weights = None
queries = None
settings = {'categorical': (0,),
 'objective': 'quantile',
 'parameter': 0.2,
 'rounds': 1,
 'seed': 555,
 'learning_rate': 0.17,
 'max_depth': 1}

# The check, and the calls of the library that it makes. The last lines run it.

def by_mean(gradient, hessian, rows):
    return np.asarray(np.divide(gradient, hessian, out=np.full(len(rows), np.nan), where=hessian > 0))

@dataclass(frozen=True)
class Definition:
    case: object
    loss: object
    start: object
    exact_columns: object
    hessian_factor: object = 1.0
    unreplayable: object = ''
    greedy: object = True
    fixed_bins: object = True
    splits_off_missing: object = True
    cover: object = 'hessian'
    rows_by_hessian: object = False
    one_hot_columns: object = ()
    category_order: object = by_mean
    category_share: object = 1.0
    category_l2: object = 0.0
    constant_rounds: object = 1
    tolerance: object = 1e-06

class Unsupported(Exception):
    pass

class Loss:
    outputs = 1
    quantiles: object = ()
    newton = True

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

    def of_rows(self, m):
        return (m - self.y) ** 2 / 2

    def derivatives(self, m):
        return (m - self.y, np.ones_like(m))

    def mean(self):
        return np.asarray(np.average(self.y, axis=0, weights=self.case.row_weights))

    def start(self):
        return self.mean()

    def value(self, m):
        return float((self.w * self.of_rows(m)).sum() / self.w.sum())

    def gradients(self, m):
        g, h = self.derivatives(m)
        return (self.w * g, self.w * h)

class Quantile(Loss):
    newton = False

    def __init__(self, case):
        super().__init__(case)
        self.quantiles = (self.a, 0.9) if case.objective == 'quantiles' else (self.a or 0.5,)
        self.outputs = len(self.quantiles)

    def of_rows(self, m):
        return np.asarray((m - self.y) * ((m >= self.y) - np.array(self.quantiles)))

    def derivatives(self, m):
        return ((m >= self.y) - np.array(self.quantiles), np.ones_like(m))

    def start(self):
        return None

LOSSES: object = {'quantile': Quantile}

def distinct(column):
    return np.unique(column[~np.isnan(column)])

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}
    dtype: object = np.float32

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
        raise NotImplementedError

    def params(self, case):
        return {}

    def loss(self, case):
        return LOSSES[case.objective](case)

    def definition(self, case):
        exact = [j for j in range(case.X.shape[1]) if len(distinct(case.X[:, j])) < case.max_bins]
        return Definition(case, self.loss(case), self.loss(case).start(), exact)

    def read(self, model, case):
        raise Unsupported('the adapter does not read the model into the neutral form')

@dataclass(frozen=True, eq=False)
class Forest:
    start: object
    rounds: object
    dtype: object = np.float64

    def stages(self, X):
        margins = np.tile(np.asarray(self.start, self.dtype), (len(X), 1))
        yield margins.astype(np.float64)
        for trees in self.rounds:
            margins = margins + np.column_stack([tree.predict(X) for tree in trees]).astype(self.dtype)
            yield margins.astype(np.float64)

    def margins(self, X):
        return list(self.stages(X))[-1]

def _dataset(case):
    import boosters
    return boosters.Dataset(case.X, case.y, case.weights, categorical_features=list(case.categorical))

@dataclass(frozen=True, eq=False)
class Linear:
    intercept: object
    coefficients: object

    def margins(self, X):
        margins: object = self.intercept + np.nan_to_num(X.astype(np.float64)) @ self.coefficients
        return margins

@dataclass(eq=False)
class Node:
    name: object = 0
    value: object = 0.0
    feature: object = -1
    threshold: object = 0.0
    categories: object = None
    missing_left: object = False
    children: object = ()
    cover: object = None
    intercept: object = None
    slopes: object = field(default_factory=dict)

    def goes_left(self, values):
        x = values.astype(np.float64)
        left = x <= self.threshold if self.categories is None else np.isin(x, self.categories)
        return np.where(np.isnan(x), self.missing_left, left)

    def walk(self, X):
        waiting: object = [(self, np.arange(len(X)), ())]
        while waiting:
            node, rows, path = waiting.pop()
            yield (node, rows, path)
            if node.children:
                left = node.goes_left(X[rows, node.feature])
                waiting += [(node.children[1], rows[~left], (*path, node)), (node.children[0], rows[left], (*path, node))]

    def outputs(self, X):
        if self.intercept is None:
            return self.value
        x = X[:, list(self.slopes)].astype(np.float64)
        return np.where(np.isnan(x).any(axis=1), self.value, self.intercept + x @ list(self.slopes.values()))

    def predict(self, X):
        result = np.zeros(len(X))
        for node, rows, _ in self.walk(X):
            if not node.children:
                result[rows] = node.value if node.intercept is None else node.outputs(X[rows])
        return result

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

def _read_tree(tree):
    sets, lines = (dict(zip(*tree.get(name, {}).values(), strict=True)) for name in ('categories', 'linear_coefficients'))

    def node(i):
        cover = tree['covers'][i] if tree.get('covers') else None
        if tree['children_left'][i] == 0:
            leaf = Node(i, np.nan if (value := tree['leaf_values']['values'][i]) is None else value, cover=cover)
            if i in lines:
                features, slopes = np.reshape(lines[i][1:], (2, -1))
                leaf.intercept, leaf.slopes = (lines[i][0], dict(zip(map(int, features), slopes, strict=True)))
            return leaf
        children, left = ((node(tree['children_left'][i]), node(tree['children_right'][i])), tree['default_left'][i])
        if i in sets:
            return Node(i, 0, tree['split_indices'][i], 0, sets[i], not left, children[::-1], cover)
        threshold = np.float32(np.inf if tree['thresholds'][i] is None else tree['thresholds'][i])
        return Node(i, 0, tree['split_indices'][i], float(np.nextafter(threshold, np.float32(-np.inf))), None, left, children, cover)
    return node(0)

def in_rounds(trees, outputs):
    return [trees[i:i + outputs] for i in range(0, len(trees), outputs)]

def _linear_params(case):
    total = float(case.row_weights.sum())
    return {'learning_rate': case.learning_rate, 'l1': case.l1 / total, 'l2': case.l2 / total, 'update_strategy': 'Sequential'}

def _tree_params(case):
    linear = {'linear_l1': case.linear_l1, 'linear_l2': case.linear_l2, 'linear_min_samples': 1}
    linear |= {'linear_coefficient_threshold': 0.0, 'linear_max_iterations': 2000, 'linear_tolerance': 1e-10}
    return {'learning_rate': case.learning_rate, **({'growth_strategy': 'Leafwise', 'n_leaves': case.max_leaves} if case.max_leaves else {'max_depth': case.max_depth}), 'max_bins': case.max_bins, 'l1': case.l1, 'l2': case.l2, 'min_child_weight': case.min_child_weight, 'min_samples_leaf': case.min_rows, 'min_gain_to_split': case.min_gain / 4, **({'max_onehot_cats': 4096 if case.one_hot else 1} if case.categorical else {}), **({'subsample': case.subsample} if case.subsample < 1 else {}), **({'colsample_bytree': case.colsample} if case.colsample < 1 else {}), **(linear if case.booster == 'linear leaves' else {})}

_DEFAULTS: object = {'learning_rate': 0.3, 'max_depth': 6, 'max_bins': 256, 'l2': 1.0, 'min_child_weight': 1.0}

class BoostersAdapter(Adapter):
    objectives = {'quantile': ('pinball', '')}
    variants = {'small_cache': {'cache_size': 2}, 'unbundled': {'enable_bundling': False}}

    def params(self, case):
        a = case.parameter
        arguments = {'softmax': [int(a)], 'quantile': [[a]], 'quantiles': [[a, 0.9]], 'pseudo_huber': [a]}
        objective = [self.objectives[case.objective][0], *arguments.get(case.objective, [])]
        params = {'objective': objective, 'n_estimators': case.rounds, 'seed': case.seed}
        params |= {'linear_leaves': True} if case.booster == 'linear leaves' else {}
        params |= {} if case.defaults else (_linear_params if case.booster == 'linear' else _tree_params)(case)
        return params | dict(self.variants.get(case.variant, {}))

    def fit(self, case, validation=None, **options):
        import boosters
        params, kind = (self.params(case) | options, 'GBLinear' if case.booster == 'linear' else 'GBDT')
        params['objective'] = getattr(boosters.Objective, params['objective'][0])(*params['objective'][1:])
        for name, choices in (('growth_strategy', 'GrowthStrategy'), ('update_strategy', 'GBLinearUpdateStrategy')):
            if name in params:
                params[name] = getattr(getattr(boosters, choices), params[name])
        config = getattr(boosters, f'{kind}Config')(**params)
        return getattr(boosters, f'{kind}Model').train(_dataset(case), config, validation, n_threads=case.threads)

    def predict(self, model, X, raw=False):
        import boosters
        found = (model.predict_raw if raw else model.predict)(boosters.Dataset(X), n_threads=1)
        return np.reshape(found, (X.shape[0], -1)).astype(np.float64)

    def read(self, model, case):
        if case.booster == 'linear':
            return Linear(np.ravel(model.intercept_), np.reshape(model.coef_, (case.X.shape[1], -1)))
        forest = json.loads(model.to_json_bytes())['model']['forest']
        trees = [_read_tree(tree) for tree in forest['trees']]
        return Forest(np.array(forest['base_score']), in_rounds(trees, forest['n_groups']), np.float32)

    def definition(self, case):
        case = replace(case, **_DEFAULTS) if case.defaults else case
        plain, order = (super().definition(case), np.argsort(case.y))
        median = case.y[order][np.searchsorted(np.cumsum(case.row_weights[order]), case.row_weights.sum() / 2)]
        start = {'hinge': np.zeros(1), 'pseudo_huber': np.array([median])}.get(case.objective, plain.start)
        few = [j for j in case.categorical if case.one_hot or (case.defaults and len(distinct(case.X[:, j])) <= 4)]
        return replace(plain, start=start, one_hot_columns=few, fixed_bins=True)

@dataclass(frozen=True, eq=False)
class Case:
    X: object
    y: object
    weights: object = None
    queries: object = None
    categorical: object = ()
    objective: object = 'squared'
    parameter: object = 0.0
    booster: object = 'trees'
    defaults: object = False
    variant: object = ''
    rounds: object = 3
    seed: object = 0
    threads: object = 1
    learning_rate: object = 0.3
    max_depth: object = 3
    max_leaves: object = 0
    max_bins: object = 255
    l1: object = 0.0
    l2: object = 0.0
    min_child_weight: object = 0.001
    min_rows: object = 0
    min_gain: object = 0.0
    max_step: object = 0.0
    one_hot: object = False
    monotone: object = ()
    interactions: object = ()
    positive_weight: object = 1.0
    subsample: object = 1.0
    colsample: object = 1.0
    linear_l1: object = 0.0
    linear_l2: object = 1.0

    @property
    def row_weights(self):
        return np.ones(len(self.y)) if self.weights is None else self.weights.astype(np.float64)

class Fit:

    def __init__(self, adapter, case, model=None):
        self.adapter, self.case = (adapter, case)
        self.model = adapter.fit(case) if model is None else model

    @cached_property
    def margins(self):
        return self.adapter.predict(self.model, self.case.X, raw=True)

    @cached_property
    def definition(self):
        return self.adapter.definition(self.case)

    @cached_property
    def neutral(self):
        return self.adapter.read(self.model, self.case)

    @property
    def forest(self):
        if self.case.booster == 'linear' or not isinstance(self.neutral, Forest):
            raise Unsupported('a linear model has no trees')
        return self.neutral

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def differences(symptom, what, found, right, tolerance=1e-05):
    if found.shape != right.shape:
        yield Failure(symptom, f'{what} has the shape {found.shape} and should have {right.shape}')
        return
    with np.errstate(invalid='ignore'):
        same = (found == right) | np.isnan(found) & np.isnan(right)
        gaps = np.where(same, 0, np.nan_to_num(abs(found - right), nan=np.inf, posinf=np.inf))
    if gaps.max(initial=0) > tolerance * abs(right[np.isfinite(right)]).max(initial=0.1):
        at = np.unravel_index(gaps.argmax(), gaps.shape)
        yield Failure(symptom, f'{what}, row {at[0]}, is {found[at]:.7g} and should be {right[at]:.7g}', float(gaps[at]))

@dataclass(frozen=True, eq=False)
class Sums:
    rows: object
    path: object
    G: object
    H: object
    error: object
    bounds: object
    step: object

def newton_step(G, H, case, bounds, l2):
    step = -np.sign(G) * np.maximum(abs(G) - case.l1, 0) / np.maximum(H + l2, 1e-300)
    limit = case.max_step or np.inf
    return np.minimum(np.maximum(step, max(bounds[0], -limit)), min(bounds[1], limit))

def _node_sums(tree, g, h, error, definition):
    case, reached = (definition.case, {node: (rows, path) for node, rows, path in tree.walk(definition.case.X)})

    def sums(node, bounds, l2):
        rows, path = reached[node]
        G, H = (g[rows].sum(), h[rows].sum())
        return Sums(rows, path, G, H, error[rows].sum(), bounds, newton_step(G, H, case, bounds, l2))
    nodes = {tree: sums(tree, (-np.inf, np.inf), case.l2)}
    for node in reached:
        if node.children:
            ordered = node.feature in case.categorical and node.feature not in definition.one_hot_columns
            l2, (low, high) = (case.l2 + ordered * definition.category_l2, nodes[node].bounds)
            sides, sign = ([(low, high), (low, high)], case.monotone[node.feature] if case.monotone else 0)
            if sign:
                middle = sum((sums(child, (low, high), l2).step for child in node.children)) / 2
                sides = [(low, middle), (middle, high)][::sign]
            nodes |= {child: sums(child, side, l2) for child, side in zip(node.children, sides, strict=True)}
    return nodes

@dataclass(frozen=True, eq=False)
class Step:
    round: object
    output: object
    g: object
    h: object
    margins: object
    nodes: object

    def where(self, node):
        output = f'output {self.output}, ' if self.margins.shape[1] > 1 else ''
        return f'round {self.round}, {output}{('node' if node.children else 'leaf')} {node.name}'

@lru_cache(maxsize=2)
def replay(fit):
    forest, definition, steps = (fit.forest, fit.definition, [])
    if (reason := (definition.unreplayable or (definition.case.subsample < 1 and 'the rows of a tree are a random sample'))):
        raise Unsupported(reason)
    if any(differences('', '', fit.margins, forest.margins(fit.case.X))):
        raise Unsupported('the trees that were read are not the model that predicts')
    rounds = [*forest.rounds, [Node(name=-1) for _ in forest.start]][:max(fit.case.rounds, len(forest.rounds))]
    for number, (trees, margins) in enumerate(zip(rounds, forest.stages(fit.case.X), strict=False)):
        shift = 3e-07 * (abs(margins).max() + abs(fit.case.y).mean())
        (g, h), (above, _), (below, _) = (definition.loss.gradients(margins + s) for s in (0, shift, -shift))
        h = h * definition.hessian_factor
        error = abs(above - below) + 2 * shift * h + definition.tolerance * abs(g)
        for k, tree in enumerate(trees):
            nodes = _node_sums(tree, g[:, k], h[:, k], error[:, k], definition)
            steps.append(Step(number, k, g[:, k], h[:, k], margins, nodes))
    return steps

def _outside(symptom, what, value, right, tolerance):
    gap = max(right[0] - value, value - right[1])
    if not gap <= tolerance + 0.0001 * min(abs(right[0]), abs(right[1])):
        wanted = f'{right[0]:.6g}' if right[0] == right[1] else f'{right[0]:.6g} to {right[1]:.6g}'
        yield Failure(symptom, f'{what} is {value:.6g} and should be {wanted}', gap if gap > 0 else np.inf)

def quantile_range(values, weights, level):
    values, weights = (values[weights > 0], weights[weights > 0])
    if not len(values):
        return (-np.inf, np.inf)
    order = np.argsort(values)
    shares = np.cumsum(weights[order]) / weights.sum()
    low, high = np.searchsorted(shares, [level - 1e-05, level + 1e-05]) + np.array([-1, 1])
    return (values[order[max(low, 0)]], values[order[min(high, len(order) - 1)]])

def check_leaves(fit):
    """Each leaf is the learning rate times the Newton step of its rows, or the quantile of their residuals."""
    case, loss, cover = (fit.definition.case, fit.definition.loss, fit.definition.cover)
    for step in replay(fit):
        noise = 1e-06 * abs(step.margins).max() + 1e-07
        for node, sums in step.nodes.items():
            if node.children or (not sums.path and node.value == 0):
                continue
            if not loss.newton:
                residuals = loss.y[sums.rows, 0] - step.margins[sums.rows, step.output]
                (low, high), error = (quantile_range(residuals, loss.w[sums.rows, 0], loss.quantiles[step.output]), 0.0)
            else:
                low = high = sums.step
                error = sums.error * (1 + abs(low)) / max(sums.H + case.l2, 1e-12)
            wanted = (case.learning_rate * low, case.learning_rate * high)
            symptom = 'wrong value' if loss.newton else 'wrong quantile'
            yield from _outside(symptom, step.where(node), node.value, wanted, error + noise)
            if cover and node.cover is not None and sums.path:
                size = len(sums.rows) if cover == 'rows' else sums.H
                what, error = (f'the cover of {step.where(node)}', sums.error + 1e-06 * step.h.sum())
                yield from _outside('wrong cover', what, node.cover, (size, size), error)

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_leaves(fit) if failure.symptom == 'wrong quantile']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
